//! Operations on a GPU that would otherwise be a dozen launches each, with a tensor between them.

use burn::backend::Wgpu;
use burn::tensor::{DType, Device, Int, Tensor, TensorData};

use cubecl::prelude::*;
use ferulic_kernels::Dropout;

const ON_GPU: &str = "the device is wgpu's";

#[cube(launch)]
fn draw_factors(keys: &[u32], factors: &mut [f32], span: u32, threshold: u32, scale: f32) {
    if ABSOLUTE_POS < factors.len() {
        let at = ABSOLUTE_POS as u32;
        let mut bits = ((at % span) * 0x9E37_79B1u32) ^ keys[(at / span) as usize];
        bits = (bits ^ (bits >> 16)) * 0x7FEB_352Du32;
        bits = (bits ^ (bits >> 15)) * 0x846C_A68Bu32;
        factors[ABSOLUTE_POS] = select((bits ^ (bits >> 16)) >> 8 >= threshold, scale, 0.0f32);
    }
}

/// Each key's mask, as `[keys, 1, span]` factors. Only the keys are sent to the device.
pub(super) fn keep_factors(masks: Dropout, device: &Device) -> Tensor<3> {
    let count = masks.keys.len();
    let keys = TensorData::new(masks.keys.to_vec(), [count]);
    let keys = Tensor::<1, Int>::from_data(keys, (device, DType::U32));
    let keys = keys.try_into_primitive::<Wgpu>().expect(ON_GPU);
    let factors = Tensor::<1>::empty([count * masks.span], device);
    let factors = factors.try_into_primitive::<Wgpu>().expect(ON_GPU);
    let group = CubeDim::new(&factors.client, count * masks.span);
    draw_factors::launch(
        &factors.client,
        cubecl::calculate_cube_count_elemwise(&factors.client, count * masks.span, group),
        group,
        keys.into_buffer_arg(),
        factors.clone().into_buffer_arg(),
        masks.span as u32,
        masks.threshold(),
        masks.scale(),
    );
    Tensor::<1>::from_primitive::<Wgpu>(factors).reshape([count, 1, masks.span])
}
