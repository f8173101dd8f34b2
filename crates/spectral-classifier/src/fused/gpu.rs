//! The fused step on a GPU, as a few shaders whose buffers stay bound. Through Burn, the host spends
//! longer on each of a step's hundred operations than it spends here on the whole step.

use std::sync::{Arc, mpsc};

use burn::tensor::wgpu::wgpu::{self, BufferUsages};
use bytemuck::cast_slice;
use ferulic_kernels::{BlendedRows, CrossEntropy, Dropout};

use super::Moving;
use crate::gpu::Gpu;
use crate::ops::Mask;
use crate::optimiser::Step;
use crate::pass::Pass;
use crate::{Error, MlpConfig, Result};

/// As in step.wgsl.
const GROUP: usize = 256;
const SIDE: usize = 16;
const STEP_WORDS: usize = 8;
/// Groups along one side of a dispatch; every adapter allows this many.
const MOST_GROUPS: usize = 1 << 15;
/// Of one thread's loop. Mesa's software Vulkan ends a shader's loops after 65,535 turns in all.
const MOST_TURNS: usize = 1 << 13;
/// Steps that may wait in the queue, each with a copy of its batch.
const QUEUED_STEPS: u32 = 16;

pub(super) struct GpuMlp {
    gpu: Arc<Gpu>,
    shaders: Shaders,
    layers: Vec<Layer>,
    /// Each layer's input, then the logits.
    activations: Vec<wgpu::Buffer>,
    step: wgpu::Buffer,
    most_rows: usize,
    /// A step to wait for before many more are queued.
    queued: Option<wgpu::SubmissionIndex>,
}

struct Shaders {
    activate: wgpu::ComputePipeline,
    product: wgpu::ComputePipeline,
    loss: wgpu::ComputePipeline,
    backward: wgpu::ComputePipeline,
    pulls: wgpu::ComputePipeline,
    descend: wgpu::ComputePipeline,
}

struct Layer {
    inputs: usize,
    outputs: usize,
    /// The rate of the dropout before it.
    dropout: f64,
    state: wgpu::Buffer,
    bindings: wgpu::BindGroup,
}

impl GpuMlp {
    /// `tensors` are each layer's weight and bias. Gives none for a network that the shaders lack.
    pub fn new(
        gpu: Arc<Gpu>,
        config: &MlpConfig,
        tensors: &[Moving],
        most_rows: usize,
    ) -> Option<Self> {
        if config.gate || config.batch_norm && !config.hidden.is_empty() {
            return None;
        }
        let pairs = tensors.as_chunks::<2>().0;
        let shape = |[weight, bias]: &[Moving; 2]| [weight[0].len() / bias[0].len(), bias[0].len()];
        let fits = |[inputs, outputs]: [usize; 2]| {
            let elements = (3 * outputs).max(3 * most_rows) * (inputs + 1).max(outputs);
            4 * elements <= gpu.largest_buffer()
                && inputs <= 4 * SIDE * MOST_TURNS
                && outputs.max(most_rows) <= MOST_TURNS
        };
        if !pairs.iter().map(shape).all(fits) {
            return None;
        }
        let (device, queue) = (&gpu.setup.device, &gpu.setup.queue);
        let storage = |words| {
            buffer(
                device,
                words,
                BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            )
        };
        let (features, classes) = (shape(&pairs[0])[0], shape(&pairs[pairs.len() - 1])[1]);
        let outputs = pairs
            .iter()
            .map(|pair| storage((2 * shape(pair)[1] + 1) * most_rows));
        let activations: Vec<_> = std::iter::once(storage((most_rows + 1) * features))
            .chain(outputs)
            .collect();
        let step = storage(STEP_WORDS + pairs.len() + (most_rows + 1) * classes);
        let layout = binding_layout(device);
        let layer = |(index, pair @ [weight, bias]): (usize, &[Moving; 2])| {
            let [inputs, outputs] = shape(pair);
            let rate = index
                .checked_sub(1)
                .map_or(config.input_dropout, |it| config.dropout.at(it));
            let dropout = Dropout {
                rate,
                ..Dropout::NONE
            };
            let [threshold, scale] =
                [dropout.threshold(), dropout.scale().to_bits()].map(|it| it as usize);
            let words = [
                inputs,
                outputs,
                index,
                threshold,
                scale,
                most_rows,
                pairs.len(),
                0,
            ];
            let constants = buffer(device, words.len(), BufferUsages::UNIFORM);
            queue.write_buffer(&constants, 0, cast_slice(&words.map(|word| word as u32)));
            let values = [0, 1, 2]
                .map(|which| [&weight[which][..], &bias[which]])
                .as_flattened()
                .concat();
            let state = storage(values.len());
            queue.write_buffer(&state, 0, cast_slice(&values));
            let buffers = [
                &constants,
                &step,
                &state,
                &activations[index],
                &activations[index + 1],
            ];
            let entries = (0..)
                .zip(buffers)
                .map(|(binding, buffer)| wgpu::BindGroupEntry {
                    binding,
                    resource: buffer.as_entire_binding(),
                });
            let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &layout,
                entries: &entries.collect::<Vec<_>>(),
            });
            Layer {
                inputs,
                outputs,
                dropout: rate,
                state,
                bindings,
            }
        };
        Some(Self {
            layers: pairs.iter().enumerate().map(layer).collect(),
            shaders: Shaders::new(device, &layout),
            activations,
            step,
            most_rows,
            queued: None,
            gpu,
        })
    }

    /// Queues step `number`, from 1.
    pub fn step(
        &mut self,
        batch: BlendedRows,
        shares: &[f32],
        loss: CrossEntropy,
        (step, number): (Step, u32),
        mut pass: Pass,
    ) {
        let rows = batch.rows.len();
        let update = step.update(number, None).kernel().update();
        let numbers = [
            loss.focal_gamma,
            step.gradient_scale,
            step.group_lasso,
            update.step_size,
            update.epsilon,
            update.decay,
        ];
        let mut words = vec![rows as u32, loss.targets.len() as u32];
        words.extend(numbers.map(f32::to_bits));
        words.extend(
            self.layers
                .iter()
                .map(|layer| match pass.mask(layer.dropout) {
                    Some(Mask::EachRow { key, .. }) => key,
                    _ => 0,
                }),
        );
        words.extend(loss.targets.iter().map(|columns| columns.end as u32));
        words.extend_from_slice(cast_slice(shares));
        let (device, queue) = (&self.gpu.setup.device, &self.gpu.setup.queue);
        queue.write_buffer(&self.step, 0, cast_slice(&words));
        queue.write_buffer(&self.activations[0], 0, cast_slice(&batch.to_vec()));

        let mut encoder = device.create_command_encoder(&Default::default());
        self.record(
            &mut encoder.begin_compute_pass(&Default::default()),
            rows,
            step.group_lasso > 0.0,
        );
        let submitted = queue.submit([encoder.finish()]);
        if number % QUEUED_STEPS == 0
            && let Some(earlier) = self.queued.replace(submitted)
        {
            // A failure shows when the loss is read.
            let _ = device.poll(wgpu::PollType::Wait {
                submission_index: Some(earlier),
                timeout: None,
            });
        }
    }

    fn record(&self, pass: &mut wgpu::ComputePass, rows: usize, has_lasso: bool) {
        let shaders = &self.shaders;
        let mut run = |shader, layer: &Layer, [across, down]: [usize; 2]| {
            pass.set_pipeline(shader);
            pass.set_bind_group(0, &layer.bindings, &[]);
            pass.dispatch_workgroups(across as u32, down as u32, 1);
        };
        let threads = |count: usize| {
            [
                count.div_ceil(GROUP).min(MOST_GROUPS),
                count.div_ceil(GROUP * MOST_GROUPS),
            ]
        };
        for layer in &self.layers {
            run(&shaders.activate, layer, threads(rows * layer.inputs));
            run(
                &shaders.product,
                layer,
                [layer.outputs.div_ceil(SIDE), rows],
            );
        }
        run(
            &shaders.loss,
            &self.layers[self.layers.len() - 1],
            threads(rows),
        );
        for (index, layer) in self.layers.iter().enumerate().rev() {
            if index > 0 {
                run(&shaders.backward, layer, threads(rows * layer.inputs));
            } else if has_lasso {
                run(&shaders.pulls, layer, threads(layer.inputs));
            }
            run(
                &shaders.descend,
                layer,
                threads((layer.inputs + 1) * layer.outputs),
            );
        }
    }

    pub fn take_loss(&self) -> Result<f64> {
        let last = self.layers.len();
        let (logits, start) = (
            &self.activations[last],
            2 * self.most_rows * self.layers[last - 1].outputs,
        );
        let losses = self.download(logits, start, self.most_rows)?;
        (self.gpu.setup.queue).write_buffer(logits, 4 * start as u64, &vec![0; 4 * self.most_rows]);
        Ok(losses.into_iter().map(f64::from).sum())
    }

    /// The values (0) or a moment (1 or 2) of each weight and bias.
    pub fn read(&self, which: usize) -> Result<Vec<Option<Vec<f32>>>> {
        let mut tensors = Vec::new();
        for layer in &self.layers {
            let size = (layer.inputs + 1) * layer.outputs;
            let mut weight = self.download(&layer.state, which * size, size)?;
            let bias = weight.split_off(size - layer.outputs);
            tensors.extend([weight, bias].map(Some));
        }
        Ok(tensors)
    }

    fn download(&self, source: &wgpu::Buffer, start: usize, count: usize) -> Result<Vec<f32>> {
        let (device, queue) = (&self.gpu.setup.device, &self.gpu.setup.queue);
        let failed = |error: &dyn std::fmt::Display| Error::Device(error.to_string());
        self.gpu.read(|| {
            let copy = buffer(device, count, BufferUsages::MAP_READ);
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(source, 4 * start as u64, &copy, 0, copy.size());
            queue.submit([encoder.finish()]);
            let (sender, mapped) = mpsc::channel();
            copy.map_async(wgpu::MapMode::Read, .., move |result| {
                drop(sender.send(result))
            });
            (device.poll(wgpu::PollType::wait_indefinitely())).map_err(|error| failed(&error))?;
            let mapped = mapped.recv().map_err(|error| failed(&error))?;
            mapped.map_err(|error| failed(&error))?;
            let bytes = copy.get_mapped_range(..).map_err(|error| failed(&error))?;
            Ok(cast_slice(&bytes).to_vec())
        })
    }
}

impl Shaders {
    fn new(device: &wgpu::Device, bindings: &wgpu::BindGroupLayout) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("step.wgsl"));
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(bindings)],
            ..Default::default()
        });
        let shader = |name| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: Some(&layout),
                module: &module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                cache: None,
            })
        };
        Self {
            activate: shader("activate"),
            product: shader("product"),
            loss: shader("loss"),
            backward: shader("backward"),
            pulls: shader("pulls"),
            descend: shader("descend"),
        }
    }
}

fn binding_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let entry = |binding| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: match binding {
                0 => wgpu::BufferBindingType::Uniform,
                _ => wgpu::BufferBindingType::Storage {
                    read_only: binding == 1,
                },
            },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &[0, 1, 2, 3, 4].map(entry),
    })
}

/// Zeros, which the host can write.
fn buffer(device: &wgpu::Device, words: usize, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4 * words as u64,
        usage: usage | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}
