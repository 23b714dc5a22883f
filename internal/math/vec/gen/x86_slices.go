package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// reduce folds n values in the order that package vec documents: in 64 lanes while
// they last, then in 16. start makes an accumulator, and add adds a place to one.
func (g *x86) reduce(n scalar, start func() vector, fold func(...op), add func(acc vector, p place)) reg.Register {
	var acc []vector
	grow := func(lanes int) {
		for len(acc) < lanes/g.lanes {
			acc = append(acc, start())
		}
	}
	index, body := g.copyOf(imm(0)), func(i int, p place) { add(acc[i], p) }
	grow(16)
	g.unless(g.JL, n, 64, func() {
		grow(64)
		g.steps(index, n, 64, body)
		acc = halve(acc, 16/g.lanes, fold)
	})
	g.stepsToEnd(index, n, 16, body)
	return g.horizontal(fold, acc...)
}

func (g *x86) total(n scalar, add func(acc vector, p place)) reg.Register {
	return g.reduce(n, g.zero, g.VADDPS, add)
}

func (g *x86) sum() {
	a := g.pointer("a")
	g.result(g.total(g.length("a"), func(acc vector, p place) { g.VADDPS(p.load(a), acc, acc) }))
}

func (g *x86) dot() {
	a, b := g.pointer("a"), g.pointer("b")
	g.result(g.total(g.length("a"), func(acc vector, p place) { g.VFMADD231PS(p.load(a), p.load(b), acc) }))
}

func (g *x86) squaredDistance(a, b, n scalar) reg.Register {
	return g.total(n, func(acc vector, p place) {
		d := g.apply(g.VSUBPS, p.load(b), p.load(a))
		g.VFMADD231PS(d, d, acc)
	})
}

func (g *x86) sqDist() {
	g.result(g.squaredDistance(g.pointer("a"), g.pointer("b"), g.length("a")))
}

func (g *x86) weightedSqDist() {
	a, b, w := g.pointer("a"), g.pointer("b"), g.pointer("w")
	g.result(g.total(g.length("a"), func(acc vector, p place) {
		d := g.apply(g.VSUBPS, p.load(b), p.load(a))
		g.VFMADD231PS(d, g.apply(g.VMULPS, p.load(w), d), acc)
	}))
}

func (g *x86) largest() {
	a, lowest := g.pointer("a"), g.lowest()
	start := func() vector { return g.apply(g.VMOVUPS, lowest) }
	g.result(g.reduce(g.length("a"), start, g.VMAXPS, func(acc vector, p place) {
		g.VMAXPS(acc, p.fill(p.load(a), lowest), acc)
	}))
}

func (g *x86) largestAbsBits() {
	a, unsigned := g.pointer("a"), g.constant(math.MaxInt32)
	g.result(g.reduce(g.length("a"), g.zero, g.VPMAXSD, func(acc vector, p place) {
		g.VPMAXSD(g.apply(g.VANDPS, unsigned, p.load(a)), acc, acc)
	}))
}

// update replaces each vector of the slice dst by f of it.
func (g *x86) update(f func(v vector, p place) vector) {
	dst := g.pointer("dst")
	g.each("dst", func(p place) { p.store(f(p.load(dst), p), dst) })
}

func (g *x86) axpy() {
	x, alpha := g.pointer("x"), g.broadcast(g.argument("alpha"))
	g.update(func(v vector, p place) vector {
		g.VFMADD231PS(p.load(x), alpha, v)
		return v
	})
}

func (g *x86) scaleBy() {
	alpha := g.broadcast(g.argument("alpha"))
	g.update(func(v vector, _ place) vector { return g.apply(g.VMULPS, alpha, v) })
}

func (g *x86) mulElems() {
	x := g.pointer("x")
	g.update(func(v vector, p place) vector { return g.apply(g.VMULPS, p.load(x), v) })
}

func (g *x86) addSqDiff() {
	x, c := g.pointer("x"), g.broadcast(g.argument("c"))
	g.update(func(v vector, p place) vector {
		d := g.apply(g.VSUBPS, c, p.load(x))
		g.VFMADD231PS(d, d, v)
		return v
	})
}

// limits returns minus and plus the argument limit.
func (g *x86) limits() (low, high vector) {
	high = g.broadcast(g.argument("limit"))
	return g.apply(g.VXORPS, g.constant(1<<31), high), high
}

func (g *x86) standardize() {
	center, scale := g.pointer("center"), g.pointer("scale")
	low, high := g.limits()
	g.update(func(v vector, p place) vector {
		return g.clamp(g.apply(g.VMULPS, p.load(scale), g.apply(g.VSUBPS, p.load(center), v)), low, high)
	})
}

func (g *x86) keepPositive() {
	x, zero := g.pointer("x"), g.zero()
	g.update(func(v vector, p place) vector { return g.apply(g.VANDPS, g.above(p.load(x), zero), v) })
}

func (g *x86) exp() {
	var c [12]vector
	for i := range c {
		c[i] = g.broadcast(global("expConstants").Offset(4 * i))
	}
	low, high, log2e, rounder, ln2, series := c[0], c[1], c[2], c[3], c[4:6], c[6:]
	g.update(func(x vector, _ place) vector {
		keep := g.above(x, low)
		g.VMINPS(high, x, x)
		rounded := g.apply(g.VMOVUPS, rounder)
		g.VFMADD231PS(log2e, x, rounded)
		n := g.apply(g.VSUBPS, rounder, rounded)
		for _, part := range ln2 {
			g.VFMADD231PS(part, n, x)
		}
		y := g.apply(g.VMOVUPS, series[0])
		for _, term := range series[1:] {
			g.VFMADD213PS(term, x, y)
		}
		g.VFMADD213PS(series[len(series)-1], x, y)
		g.VPADDD(g.apply(g.VPSLLD, operand.U8(23), rounded), y, y)
		return g.apply(g.VANDPS, keep, y)
	})
}

func (g *x86) root() {
	sign := g.constant(1 << 31)
	g.update(func(v vector, _ place) vector {
		return g.apply(g.VORPS, g.apply(g.VANDPS, v, sign), g.apply(g.VSQRTPS, g.apply(g.VANDNPS, v, sign)))
	})
}

func (g *x86) flush() {
	limit, unsigned := g.broadcast(g.argument("limit")), g.constant(math.MaxInt32)
	g.update(func(v vector, _ place) vector {
		return g.apply(g.VANDPS, g.above(g.apply(g.VANDPS, unsigned, v), limit), v)
	})
}

func (g *x86) widen() {
	dst, x := g.pointer("dst"), g.pointer("x")
	g.eachWhole("dst", func(p place) { p.store(g.apply(g.VCVTDQ2PS, g.apply(g.VPMOVZXBD, p.in(x, 1))), dst) })
}

func (g *x86) narrow() {
	dst, x, low, wrong := g.pointer("dst"), g.pointer("x"), g.constant(0xff), g.zero()
	g.eachWhole("x", func(p place) {
		v := p.load(x)
		b := g.apply(g.VANDPS, low, g.apply(g.VCVTTPS2DQ, v))
		g.VORPS(g.apply(g.VSUBPS, v, g.apply(g.VCVTDQ2PS, b)), wrong, wrong)
		g.storeNarrow(b, 1, p.in(dst, 1))
	})
	g.result(g.horizontal(g.VORPS, wrong))
}

func (g *x86) encodeBF16() {
	dst, x := g.pointer("dst"), g.pointer("x")
	low, high, one, half := g.constant(0xff7f0000), g.constant(0x7f7f0000), g.constant(1), g.constant(0x7fff)
	g.eachWhole("x", func(p place) {
		v := g.clamp(p.load(x), low, high)
		odd := g.apply(g.VANDPS, one, g.apply(g.VPSRLD, operand.U8(16), v))
		v = g.apply(g.VPADDD, odd, g.apply(g.VPADDD, half, v))
		g.storeNarrow(g.apply(g.VPSRLD, operand.U8(16), v), 2, p.in(dst, 2))
	})
}

func (g *x86) decodeBF16() {
	dst, src := g.pointer("dst"), g.pointer("src")
	g.eachWhole("dst", func(p place) {
		p.store(g.apply(g.VPSLLD, operand.U8(16), g.apply(g.VPMOVZXWD, p.in(src, 2))), dst)
	})
}

func (g *x86) addWide() {
	dst, x, half := g.pointer("dst"), g.pointer("x"), g.lanes/2
	g.while(g.length("x"), half, func() {
		v := g.vector()
		g.VCVTPS2PD(mem{Base: x}, v)
		g.VMOVUPD(g.apply(g.VADDPD, mem{Base: dst}, v), mem{Base: dst})
		g.ADDQ(imm(4*half), x)
		g.ADDQ(imm(8*half), dst)
	})
}
