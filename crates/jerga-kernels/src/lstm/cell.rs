//! The arithmetic of one LSTM step for one row. Gates are ordered input, forget, candidate, output.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::Sigmoid;

use crate::vector::{load, store};

/// By way of the sigmoid: a third of the work of a `tanh` that is exact near zero.
#[inline(always)]
fn tanh<I: Isa>(isa: I, x: I::F32) -> I::F32 {
    let ops = isa.f32();
    ops.mul_add(Sigmoid {}.eval(isa, ops.add(x, x)), ops.splat(2.0), ops.splat(-1.0))
}

#[inline(always)]
fn quarters(gates: &mut [f32]) -> [&mut [f32]; 4] {
    let (front, back) = gates.split_at_mut(gates.len() / 2);
    let ((a, b), (c, d)) = (front.split_at_mut(front.len() / 2), back.split_at_mut(back.len() / 2));
    [a, b, c, d]
}

pub(super) struct Forward<'a> {
    /// `[4 hidden]`: comes in as the gates' sums, and leaves as their activations.
    pub gates: &'a mut [f32],
    /// `[hidden]`, updated in place.
    pub cell: &'a mut [f32],
    /// `[hidden]`, overwritten.
    pub state: &'a mut [f32],
}

impl SimdOp for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let [input, forget, candidate, output] = quarters(self.gates);
        for at in (0..self.cell.len()).step_by(ops.len()) {
            let i = Sigmoid {}.eval(isa, load(isa, input, at));
            let f = Sigmoid {}.eval(isa, load(isa, forget, at));
            let g = tanh(isa, load(isa, candidate, at));
            let o = Sigmoid {}.eval(isa, load(isa, output, at));
            let cell = ops.mul_add(f, load(isa, self.cell, at), ops.mul(i, g));
            store(isa, i, input, at);
            store(isa, f, forget, at);
            store(isa, g, candidate, at);
            store(isa, o, output, at);
            store(isa, cell, self.cell, at);
            store(isa, ops.mul(o, tanh(isa, cell)), self.state, at);
        }
    }
}

pub(super) struct Backward<'a> {
    /// `[4 hidden]`: comes in as the activations, and leaves as the gradient of the gates' sums.
    pub gates: &'a mut [f32],
    pub previous_cell: &'a [f32],
    pub state_gradient: &'a [f32],
    /// Comes in for this step's cell, and leaves for the previous one.
    pub cell_gradient: &'a mut [f32],
}

impl SimdOp for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let one = ops.one();
        let [input, forget, candidate, output] = quarters(self.gates);
        for at in (0..self.previous_cell.len()).step_by(ops.len()) {
            let i = load(isa, input, at);
            let f = load(isa, forget, at);
            let g = load(isa, candidate, at);
            let o = load(isa, output, at);
            let previous = load(isa, self.previous_cell, at);
            let squashed = tanh(isa, ops.mul_add(f, previous, ops.mul(i, g)));
            let through_output = ops.mul(load(isa, self.state_gradient, at), o);
            let slope = ops.sub(one, ops.mul(squashed, squashed));
            let cell = ops.mul_add(through_output, slope, load(isa, self.cell_gradient, at));
            let through_input = ops.mul(cell, i);
            let through_forget = ops.mul(cell, f);
            store(isa, ops.mul(ops.mul(through_input, g), ops.sub(one, i)), input, at);
            store(isa, ops.mul(ops.mul(through_forget, previous), ops.sub(one, f)), forget, at);
            store(isa, ops.mul(through_input, ops.sub(one, ops.mul(g, g))), candidate, at);
            store(isa, ops.mul(ops.mul(through_output, squashed), ops.sub(one, o)), output, at);
            store(isa, through_forget, self.cell_gradient, at);
        }
    }
}
