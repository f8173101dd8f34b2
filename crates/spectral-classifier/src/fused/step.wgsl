// One training step of an MLP. Each entry point works on one layer; gpu.rs gives their order.

struct Layer {
    inputs: u32,
    outputs: u32,
    index: u32,
    // Of the dropout before it.
    threshold: u32,
    scale: f32,
    most_rows: u32,
    layers: u32,
    padding: u32,
}

struct Step {
    rows: u32,
    targets: u32,
    focal_gamma: f32,
    gradient_scale: f32,
    lasso: f32,
    step_size: f32,
    epsilon: f32,
    decay: f32,
    // Each layer's dropout key, each target's last column plus one, then the labels' shares.
    words: array<u32>,
}

@group(0) @binding(0) var<uniform> layer: Layer;
@group(0) @binding(1) var<storage, read> step: Step;
// [3, inputs + 1, outputs]: the weights with the bias as a last row, then each of their moments.
@group(0) @binding(2) var<storage, read_write> state: array<f32>;
// The layer's input [most_rows, inputs], then its gradient; in the first layer, the lasso's factors.
@group(0) @binding(3) var<storage, read_write> below: array<f32>;
// Its output, then that output's gradient; in the last layer, then each row's running loss.
@group(0) @binding(4) var<storage, read_write> above: array<f32>;

const GROUP = 256u;
// `product` cuts each sum into this many slices, for as many columns at a time.
const SIDE = 16u;
var<workgroup> partial: array<f32, GROUP>;

fn flat(id: vec3<u32>, groups: vec3<u32>) -> u32 {
    return id.y * groups.x * GROUP + id.x;
}

// The hash of ferulic-kernels' dropout.
fn keeps(element: u32) -> bool {
    var bits = (element * 0x9E3779B1u) ^ step.words[layer.index];
    bits = (bits ^ (bits >> 16u)) * 0x7FEB352Du;
    bits = (bits ^ (bits >> 15u)) * 0x846CA68Bu;
    return (bits ^ (bits >> 16u)) >> 8u >= layer.threshold;
}

// ReLU, except on the features, then dropout, in place.
@compute @workgroup_size(GROUP)
fn activate(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let at = flat(id, groups);
    if at < step.rows * layer.inputs {
        let is_cut = layer.index > 0u && below[at] < 0.0;
        below[at] *= select(0.0, layer.scale, keeps(at) && !is_cut);
    }
}

@compute @workgroup_size(SIDE, SIDE)
fn product(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) id: vec3<u32>) {
    let row = group.y;
    let column = min(group.x * SIDE + id.x, layer.outputs - 1u);
    var sum = 0.0;
    for (var input = id.y; input < layer.inputs; input += SIDE) {
        sum += below[row * layer.inputs + input] * state[input * layer.outputs + column];
    }
    partial[id.y * SIDE + id.x] = sum;
    workgroupBarrier();
    if id.y == 0u && group.x * SIDE + id.x < layer.outputs {
        var total = state[layer.inputs * layer.outputs + column];
        for (var slice = 0u; slice < SIDE; slice++) {
            total += partial[slice * SIDE + id.x];
        }
        above[row * layer.outputs + column] = total;
    }
}

// (1 - p)^gamma ln p, and its derivative by ln p.
fn term(log_p: f32) -> vec2<f32> {
    if step.focal_gamma == 0.0 {
        return vec2(log_p, 1.0);
    }
    let p = exp(log_p);
    let rest = max(1.0 - p, 1e-7);
    let factor = pow(rest, step.focal_gamma);
    let change = select(-step.focal_gamma * factor * p / rest, 0.0, 1.0 - p < 1e-7);
    return vec2(factor * log_p, factor + change * log_p);
}

@compute @workgroup_size(GROUP)
fn loss(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= step.rows {
        return;
    }
    let size = layer.most_rows * layer.outputs;
    let shares = layer.layers + step.targets;
    var start = id.x * layer.outputs;
    for (var index = 0u; index < step.targets; index++) {
        let end = id.x * layer.outputs + step.words[layer.layers + index];
        var top = above[start];
        for (var at = start; at < end; at++) {
            top = max(top, above[at]);
        }
        var total = 0.0;
        for (var at = start; at < end; at++) {
            total += exp(above[at] - top);
        }
        var sums = vec2(0.0);
        for (var at = start; at < end; at++) {
            let weighted = bitcast<f32>(step.words[shares + at]) * term(above[at] - top - log(total));
            above[size + at] = -weighted.y;
            sums += weighted;
        }
        for (var at = start; at < end; at++) {
            above[size + at] += exp(above[at] - top) / total * sums.y;
        }
        above[2u * size + id.x] -= sums.x / f32(step.rows);
        start = end;
    }
}

// The gradient of the previous layer's output, through this one's weights, dropout and ReLU.
@compute @workgroup_size(GROUP)
fn backward(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let at = flat(id, groups);
    if at >= step.rows * layer.inputs {
        return;
    }
    let gradient = (layer.most_rows + at / layer.inputs) * layer.outputs;
    let weights = at % layer.inputs * layer.outputs;
    var sum = 0.0;
    for (var column = 0u; column < layer.outputs; column++) {
        sum += above[gradient + column] * state[weights + column];
    }
    below[layer.most_rows * layer.inputs + at] = select(0.0, sum * layer.scale, below[at] > 0.0);
}

// For each feature, the factor that turns its weights into the group lasso's gradient.
@compute @workgroup_size(GROUP)
fn pulls(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let input = flat(id, groups);
    if input >= layer.inputs {
        return;
    }
    var square = 1e-12;
    for (var at = input * layer.outputs; at < (input + 1u) * layer.outputs; at++) {
        square += state[at] * state[at];
    }
    below[layer.most_rows * layer.inputs + input] = step.lasso / sqrt(square);
}

// One weight's gradient, and its step of AdamW.
@compute @workgroup_size(GROUP)
fn descend(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let at = flat(id, groups);
    let size = (layer.inputs + 1u) * layer.outputs;
    if at >= size {
        return;
    }
    let input = at / layer.outputs;
    let is_bias = input == layer.inputs;
    var slope = 0.0;
    for (var row = 0u; row < step.rows; row++) {
        let value = select(below[row * layer.inputs + input], 1.0, is_bias);
        slope += value * above[(layer.most_rows + row) * layer.outputs + at % layer.outputs];
    }
    slope *= step.gradient_scale;
    if layer.index == 0u && !is_bias {
        slope += state[at] * below[layer.most_rows * layer.inputs + input];
    }
    let mean = 0.9 * state[size + at] + 0.1 * slope;
    let square = 0.999 * state[2u * size + at] + 0.001 * slope * slope;
    state[at] = state[at] * step.decay - step.step_size * mean / (sqrt(square) + step.epsilon);
    state[size + at] = mean;
    state[2u * size + at] = square;
}
