package main

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

// eachRow emits body for each row of the matrix m, whose width is a multiple of 16.
func (g *x86) eachRow(body func(row scalar, each walk)) {
	row, left, stride := g.pointer("m"), g.toBytes(g.length("m")), g.stride("width")
	loop := g.label("loop")
	g.Label(string(loop))
	body(row, func(f func(place)) {
		g.steps(g.copyOf(imm(0)), g.integer("width"), g.lanes, func(_ int, p place) { f(p) })
	})
	g.ADDQ(stride, row)
	g.SUBQ(stride, left)
	g.JG(loop)
}

func (g *x86) lowest() vector { return g.constant(math.Float32bits(float32(math.Inf(-1)))) }

func (g *x86) lowerRows() {
	lowest := g.lowest()
	g.eachRow(func(row scalar, each walk) {
		top := g.extreme(each, row, g.VMAXPS, lowest)
		each(func(p place) { p.store(g.apply(g.VSUBPS, top, p.load(row)), row) })
	})
}

func (g *x86) shareRows() {
	least := g.constant(math.Float32bits(1e-35))
	g.eachRow(func(row scalar, each walk) {
		sum := g.broadcast(g.total(g.integer("width"), func(acc vector, p place) { g.VADDPS(p.load(row), acc, acc) }))
		g.VMAXPS(least, sum, sum)
		each(func(p place) { p.store(g.apply(g.VDIVPS, sum, p.load(row)), row) })
	})
}

// A walk emits its argument for every vector of a slice or a row.
type walk func(func(place))

// numbered is each, with the position of every lane.
func (g *x86) numbered(each walk, f func(p place, positions vector)) {
	positions, step := g.apply(g.VMOVUPS, global("laneNumbers")), g.constant(uint32(g.lanes))
	each(func(p place) {
		f(p, positions)
		g.VPADDD(step, positions, positions)
	})
}

// firstExcept returns the first position that skip does not fill with ones, or -1.
func (g *x86) firstExcept(each walk, skip func(place) vector) reg.Register {
	first := g.constant(math.MaxUint32)
	g.numbered(each, func(p place, positions vector) { g.VPMINUD(g.apply(g.VORPS, skip(p), positions), first, first) })
	return g.horizontal(g.VPMINUD, first)
}

// extreme returns, in every lane, the fold of start and all the values at base.
func (g *x86) extreme(each walk, base scalar, fold func(...op), start vector) vector {
	acc := g.apply(g.VMOVUPS, start)
	each(func(p place) { fold(acc, p.load(base), acc) })
	return g.broadcast(g.horizontal(fold, acc))
}

func (g *x86) leadRows() {
	best, leads, lowest := g.pointer("best"), g.pointer("leads"), g.lowest()
	g.eachRow(func(row scalar, each walk) {
		top, next := g.extreme(each, row, g.VMAXPS, lowest), g.apply(g.VMOVUPS, lowest)
		first := g.broadcast(g.firstExcept(each, func(p place) vector { return g.above(top, p.load(row)) }))
		g.numbered(each, func(p place, columns vector) {
			isFirst := g.compare(g.VPCMPEQD, first, columns) // its bits are a NaN's, which the maximum ignores
			g.VMAXPS(next, g.apply(g.VORPS, isFirst, p.load(row)), next)
		})
		g.VMOVSS(first.AsX(), mem{Base: best})
		g.VSUBSS(g.horizontal(g.VMAXPS, next), top.AsX(), top.AsX())
		g.VMOVSS(top.AsX(), mem{Base: leads})
		g.advance([]scalar{best, leads}, imm(4))
	})
}

func (g *x86) find() {
	x, v, ones := g.pointer("x"), g.broadcast(g.argument("v")), g.constant(math.MaxUint32)
	g.result(g.firstExcept(func(f func(place)) { g.eachWhole("x", f) }, func(p place) vector {
		return g.apply(g.VXORPS, ones, g.compare(g.VPCMPEQD, p.load(x), v))
	}))
}

func (g *x86) leastAt() {
	x, each := g.pointer("x"), func(f func(place)) { g.eachWhole("x", f) }
	least := g.extreme(each, x, g.VMINPS, g.broadcast(mem{Base: x}))
	g.result(g.firstExcept(each, func(p place) vector { return g.above(p.load(x), least) }))
}
