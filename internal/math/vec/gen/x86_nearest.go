package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// These mirror package vec's layout of an index.
const (
	tileRows = 16
	tagBits  = 5
)

// byteDot returns what emits the addition to acc of the dot products of four bytes a lane.
func (g *x86) byteDot() func(acc, unsigned vector, signed op) {
	if g.wide() {
		return func(acc, unsigned vector, signed op) { g.VPDPBUSD(signed, unsigned, acc) }
	}
	ones := g.constant(0x00010001)
	return func(acc, unsigned vector, signed op) {
		pairs := g.vector()
		g.VPMADDUBSW(signed, unsigned, pairs)
		g.VPMADDWD(ones, pairs, pairs)
		g.VPADDD(pairs, acc, acc)
	}
}

// codeKeys turns the dot products in acc into keys.
func (g *x86) codeKeys(acc, tags vector) {
	g.VPSLLD(operand.U8(tagBits+1), acc, acc)
	g.VPSUBD(acc, tags, acc)
}

func (g *x86) scanCodes(queries int) {
	dot := g.byteDot()
	g.scan(queries, func(acc, rows, query vector) { dot(acc, rows, query) }, g.codeKeys)
}

func (g *x86) scanPicked() {
	const inFlight = 4 // tiles
	group, dot := tileRows/g.lanes, g.byteDot()
	keys, picks := g.pointer("keys"), g.pointer("picks")
	// pick returns the address of the ith pick's part of a slice.
	pick := func(i int, name string, size op) scalar {
		at := g.GP64()
		g.MOVL(mem{Base: picks, Disp: 4 * i}, at.As32())
		g.IMULQ(size, at)
		g.ADDQ(g.pointer(name), at)
		return at
	}
	tileBytes, tagBytes := g.length("query"), g.copyOf(imm(4*tileRows))
	g.IMULQ(tagBytes, tileBytes)
	g.while(g.length("picks"), inFlight, func() {
		acc, word := g.zeros(inFlight*group), g.pointer("query")
		var tiles []scalar
		for i := range inFlight {
			tiles = append(tiles, pick(i, "tiles", tileBytes))
		}
		g.repeat(g.length("query"), 1, func() {
			query := g.broadcast(mem{Base: word})
			for i, tile := range tiles {
				for j, rows := range g.loadRun(mem{Base: tile}, group) {
					dot(acc[i*group+j], rows, query)
				}
			}
			g.advance(tiles, imm(4*tileRows))
			g.ADDQ(imm(4), word)
		})
		for i := range inFlight {
			for j, tags := range g.loadRun(mem{Base: pick(i, "tags", tagBytes)}, group) {
				g.codeKeys(acc[i*group+j], tags)
				g.VMOVUPS(acc[i*group+j], g.nth(mem{Base: keys}, i*group+j))
			}
		}
		g.ADDQ(imm(4*inFlight*tileRows), keys)
		g.ADDQ(imm(4*inFlight), picks)
	})
}

func (g *x86) scanFloats(queries int) {
	high := g.constant(math.MaxInt32 >> tagBits << tagBits)
	step := func(acc, rows, query vector) {
		d := g.apply(g.VSUBPS, query, rows)
		g.VFMADD231PS(d, d, acc)
	}
	g.scan(queries, step, func(acc, tags vector) {
		if g.wide() {
			const andThenOr = 0xea
			g.VPTERNLOGD(operand.U8(andThenOr), tags, high, acc)
			return
		}
		g.VPAND(high, acc, acc)
		g.VPOR(tags, acc, acc)
	})
}

// scan emits a scan of tiles for several queries. step adds one word of some rows
// and of a query to an accumulator, and finish turns an accumulator into keys.
func (g *x86) scan(queries int, step func(acc, rows, query vector), finish func(acc, tags vector)) {
	group := tileRows / g.lanes // vectors in a tile
	width := 4                  // vectors of rows in flight
	if !g.wide() && queries > 1 {
		width = 2
	}
	inFlight := width / group // tiles

	// A query's smallest keys are followed, after cells values, by its second smallest.
	keyRows := func() []mem {
		rows, _ := g.rowsAt(g.pointer("keys"), g.stride("cells"), 2*queries)
		return rows
	}
	none := g.constant(math.MaxInt32)
	for _, at := range keyRows() {
		for j := range group {
			g.VMOVUPS(none, g.nth(at, j))
		}
	}
	queryBytes := g.length("queries")
	if queries == 1 {
		g.toBytes(queryBytes) // for four, their length in words is that already
	}
	tiles, tags := g.pointer("tiles"), g.pointer("tags")
	tileBytes := g.GP64()
	g.IMUL3Q(imm(tileRows), queryBytes, tileBytes)

	g.repeat(g.length("tags"), inFlight*tileRows, func() {
		acc := g.zeros(queries * width)
		words, queryCursors := g.rowsAt(g.pointer("queries"), queryBytes, queries)
		tile, tileCursors := g.rowsAt(tiles, tileBytes, inFlight)
		g.LEAQ(mem{Base: tiles, Index: tileBytes, Scale: uint8(inFlight)}, tiles)
		g.repeat(g.copyOf(queryBytes), 4, func() {
			var rows []vector
			for _, at := range tile {
				rows = append(rows, g.loadRun(at, group)...)
			}
			for q, word := range words {
				query := g.broadcast(word)
				for j := range width {
					step(acc[q*width+j], rows[j], query)
				}
			}
			g.advance(tileCursors, imm(tileRows*4))
			g.advance(queryCursors, imm(4))
		})

		for j := range width {
			tag := g.apply(g.VMOVUPS, g.nth(mem{Base: tags}, j))
			for q := range queries {
				finish(acc[q*width+j], tag)
			}
		}
		keys := keyRows()
		for q := range queries {
			for part := range group {
				firstAt, secondAt := g.nth(keys[2*q], part), g.nth(keys[2*q+1], part)
				first, second := g.apply(g.VMOVUPS, firstAt), g.apply(g.VMOVUPS, secondAt)
				for j := part; j < width; j += group {
					g.VPMINSD(g.apply(g.VPMAXSD, acc[q*width+j], first), second, second)
					g.VPMINSD(acc[q*width+j], first, first)
				}
				g.VMOVUPS(first, firstAt)
				g.VMOVUPS(second, secondAt)
			}
		}
		g.ADDQ(imm(inFlight*tileRows*4), tags)
	})
}

func (g *x86) quantize() {
	dst, x, center := g.pointer("dst"), g.pointer("x"), g.pointer("center")
	scale, offset, cross := g.broadcast(g.argument("scale")), g.broadcast(g.argument("offset")), g.broadcast(g.argument("cross"))
	low, high := g.limits()
	lowByte, norm := g.constant(0xff), g.zero()
	g.stepsToEnd(g.copyOf(imm(0)), g.length("x"), 16, func(_ int, p place) {
		v := g.apply(g.VMULPS, scale, g.apply(g.VSUBPS, p.load(center), p.load(x)))
		v = g.apply(g.VCVTPS2DQ, g.clamp(v, low, high))
		g.VPADDD(g.apply(g.VPMULLD, v, g.apply(g.VPADDD, cross, v)), norm, norm)
		g.storeNarrow(g.apply(g.VANDPS, lowByte, g.apply(g.VPADDD, offset, v)), 1, p.in(dst, 1))
	})
	g.result(g.horizontal(g.VPADDD, norm))
}

func (g *x86) laneBound() {
	keys, group := g.pointer("keys"), 16/g.lanes
	least := g.loadRun(mem{Base: keys}, group)
	g.steps(g.copyOf(imm(0)), g.length("keys"), 16, func(i int, p place) {
		g.VPMINSD(p.in(keys, 4), least[i], least[i])
	})
	spill := g.AllocLocal(16 * 4)
	for i, v := range least {
		g.VMOVUPS(v, g.nth(spill, i))
	}
	// A lane is among the k smallest if k, less the number of smaller lanes, is positive.
	k := g.integer("k").As32()
	room := make([]vector, group)
	for i := range room {
		room[i] = g.vector()
		g.VMOVD(k, room[i].AsX())
		g.VBROADCASTSS(room[i].AsX(), room[i])
	}
	for lane := range 16 {
		other := g.broadcast(spill.Offset(4 * lane))
		for i := range room {
			g.VPADDD(g.compare(g.VPCMPGTD, other, least[i]), room[i], room[i])
		}
	}
	zero, sign := g.zero(), g.constant(1<<31)
	for i, v := range least {
		ceiling := g.apply(g.VXORPS, sign, g.compare(g.VPCMPGTD, zero, room[i])) // the largest or smallest int32
		g.VPMINSD(ceiling, v, v)
	}
	g.result(g.horizontal(g.VPMAXSD, least...))
}

func (g *x86) collect() {
	dst, keys, limit := g.pointer("dst"), g.pointer("keys"), g.broadcast(g.argument("limit"))
	count, hits := g.copyOf(imm(0)), g.GP64()
	next := mem{Base: dst, Index: count, Scale: 4}
	if g.wide() {
		positions, sixteen := g.apply(g.VMOVUPS, global("laneNumbers")), g.constant(16)
		g.eachWhole("keys", func(p place) {
			const notLess = 5
			k, packed := g.K(), g.vector()
			g.VPCMPD(operand.U8(notLess), p.in(keys, 4), limit, k)
			g.VPCOMPRESSD_Z(positions, k, packed)
			g.VMOVUPS(packed, next)
			g.KMOVW(k, hits.As32())
			g.POPCNTL(hits.As32(), hits.As32())
			g.ADDQ(hits, count)
			g.VPADDD(sixteen, positions, positions)
		})
	} else {
		g.eachWhole("keys", func(p place) {
			g.VMOVMSKPS(g.apply(g.VPCMPGTD, limit, p.load(keys)), hits.As32())
			g.XORQ(imm(0xff), hits)
			loop, position := g.label("loop"), g.GP64()
			g.unless(g.JE, hits, 0, func() {
				g.Label(string(loop))
				g.TZCNTQ(hits, position)
				g.ADDQ(p.index, position)
				g.MOVL(position.As32(), next)
				g.INCQ(count)
				g.BLSRQ(hits, hits)
				g.JNE(loop)
			})
		})
	}
	g.Store(count, g.ReturnIndex(0))
}

func (g *x86) measure() {
	candidate, query, rows, width := g.pointer("candidates"), g.pointer("query"), g.pointer("rows"), g.length("query")
	g.while(g.length("candidates"), 1, func() {
		row := g.GP64()
		g.MOVL(mem{Base: candidate}, row.As32())
		g.IMULQ(width, row)
		g.LEAQ(mem{Base: rows, Index: row, Scale: 4}, row)
		g.VMOVSS(g.squaredDistance(query, row, g.copyOf(width)), mem{Base: candidate, Disp: 4})
		g.ADDQ(imm(8), candidate)
	})
}
