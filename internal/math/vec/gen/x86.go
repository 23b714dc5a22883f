package main

import (
	"bytes"
	"fmt"
	"log"
	"regexp"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

type (
	op     = operand.Op
	mem    = operand.Mem
	vector = reg.VecVirtual
	scalar = reg.GPVirtual
)

// x86 emits AVX2 or AVX-512. This file hides the differences between them, so
// that each kernel is described once.
type x86 struct {
	*build.Context
	lanes  int // 32-bit lanes in a register
	labels int
}

func x86Versions(k kernel) []version {
	if k.dotProduct {
		return []version{{"AVX512", "avx512VNNI"}, {"AVX2", "avx2"}}
	}
	return []version{{"AVX512", "avx512"}, {"AVX2", "avx2"}}
}

func assembleX86(suffix string, lanes int) []byte {
	g := &x86{Context: build.NewContext(), lanes: lanes}
	g.ConstraintExpr("!purego")
	for _, k := range kernels {
		g.labels = 0
		g.Function(k.name + suffix)
		g.Attributes(attr.NOSPLIT)
		g.SignatureExpr("func" + k.signature)
		k.x86(g)
		g.VZEROUPPER()
		g.RET()
	}
	file, err := g.Result()
	check(err)
	check(pass.Compile.Execute(file))
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	check(err)
	// avo hands out all 32 registers, even to code that must run without AVX-512.
	if !g.wide() && regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b|AVX512`).Match(text) {
		log.Fatal("an AVX2 kernel needs AVX-512")
	}
	_, text, _ = bytes.Cut(text, []byte("\n\n")) // avo's header, in place of which write puts ours
	return text
}

func (g *x86) wide() bool { return g.lanes == 16 }

// Arguments.

func (g *x86) pointer(name string) scalar { return g.Load(g.Param(name).Base(), g.GP64()).(scalar) }
func (g *x86) length(name string) scalar  { return g.Load(g.Param(name).Len(), g.GP64()).(scalar) }
func (g *x86) integer(name string) scalar { return g.Load(g.Param(name), g.GP64()).(scalar) }

// argument returns the address of a parameter.
func (g *x86) argument(name string) mem { return address(g.Param(name)) }

// stride loads a count of 32-bit values as a count of bytes.
func (g *x86) stride(name string) scalar { return g.toBytes(g.integer(name)) }

func (g *x86) toBytes(n scalar) scalar {
	g.SHLQ(operand.U8(2), n)
	return n
}

// Scalars and control flow.

func imm(n int) op { return operand.I32(n) }

func (g *x86) copyOf(src op) scalar {
	dst := g.GP64()
	g.MOVQ(src, dst)
	return dst
}

func (g *x86) label(name string) operand.LabelRef {
	g.labels++
	return operand.LabelRef(fmt.Sprint(name, g.labels))
}

// repeat emits do { body; n -= step } while n > 0.
func (g *x86) repeat(n scalar, step int, body func()) {
	loop := g.label("loop")
	g.Label(string(loop))
	body()
	g.SUBQ(imm(step), n)
	g.JG(loop)
}

// while emits for ; n >= step; n -= step { body }.
func (g *x86) while(n scalar, step int, body func()) {
	loop := g.label("loop")
	g.unless(g.JL, n, step, func() {
		g.Label(string(loop))
		body()
		g.SUBQ(imm(step), n)
		g.CMPQ(n, imm(step))
		g.JGE(loop)
	})
}

// unless emits body, skipped if comparing n with value takes the jump.
func (g *x86) unless(jump func(op), n op, value int, body func()) {
	skip := g.label("skip")
	g.CMPQ(n, imm(value))
	jump(skip)
	body()
	g.Label(string(skip))
}

// rowsAt returns the addresses of n rows, stride bytes apart, and the registers
// to advance in order to move along them all.
func (g *x86) rowsAt(base, stride scalar, n int) (rows []mem, cursors []scalar) {
	var cursor scalar
	for i := range n {
		if i%3 != 0 {
			rows = append(rows, mem{Base: cursor, Index: stride, Scale: uint8(i % 3)})
			continue
		}
		if i == 0 {
			cursor = g.copyOf(base)
		} else {
			cursor = g.GP64()
			g.LEAQ(rows[i-1], cursor)
			g.ADDQ(stride, cursor)
		}
		rows, cursors = append(rows, mem{Base: cursor}), append(cursors, cursor)
	}
	return rows, cursors
}

func (g *x86) advance(cursors []scalar, bytes op) {
	for _, cursor := range cursors {
		g.ADDQ(bytes, cursor)
	}
}

// Vectors.

func (g *x86) vector() vector {
	if g.wide() {
		return g.ZMM()
	}
	return g.YMM()
}

// nth returns the address of the nth vector from m.
func (g *x86) nth(m mem, n int) mem { return m.Offset(n * g.lanes * 4) }

// apply emits an instruction into a new register. Operands are in Go's order,
// the reverse of Intel's: apply(VSUBPS, b, a) is a-b.
func (g *x86) apply(instruction func(...op), operands ...op) vector {
	dst := g.vector()
	instruction(append(operands, dst)...)
	return dst
}

func (g *x86) zero() vector {
	v := g.vector()
	g.VXORPS(v, v, v)
	return v
}

func (g *x86) zeros(n int) []vector {
	vs := make([]vector, n)
	for i := range vs {
		vs[i] = g.zero()
	}
	return vs
}

func (g *x86) broadcast(src op) vector { return g.apply(g.VBROADCASTSS, src) }

func (g *x86) constant(bits uint32) vector {
	r, x := g.GP32(), g.XMM()
	g.MOVL(operand.U32(bits), r)
	g.VMOVD(r, x)
	return g.broadcast(x)
}

// clamp limits v to [low, high]. NaN becomes low.
func (g *x86) clamp(v, low, high vector) vector {
	return g.apply(g.VMINPS, high, g.apply(g.VMAXPS, low, v))
}

// compare returns all ones in the lanes where a comparison holds, and zero elsewhere.
func (g *x86) compare(instruction func(...op), operands ...op) vector {
	if !g.wide() {
		return g.apply(instruction, operands...)
	}
	k, dst := g.K(), g.vector()
	instruction(append(operands, k)...)
	g.VPMOVM2D(k, dst)
	return dst
}

// above compares floats: a > b, which is false for NaN.
func (g *x86) above(a, b vector) vector {
	const greaterOrdered = 0x1e
	return g.compare(g.VCMPPS, operand.U8(greaterOrdered), b, a)
}

// halve folds the upper half of vs onto the lower until n are left.
func halve(vs []vector, n int, fold func(...op)) []vector {
	for len(vs) > n {
		half := len(vs) / 2
		for i := range half {
			fold(vs[half+i], vs[i], vs[i])
		}
		vs = vs[:half]
	}
	return vs
}

// horizontal folds all lanes of vs into the first lane of the result, by halves.
func (g *x86) horizontal(fold func(...op), vs ...vector) reg.Register {
	v, upper := halve(vs, 1, fold)[0], g.vector()
	if g.wide() {
		g.VEXTRACTF64X4(operand.U8(1), v, upper.AsY())
		fold(upper.AsY(), v.AsY(), v.AsY())
	}
	g.VEXTRACTF128(operand.U8(1), v.AsY(), upper.AsX())
	fold(upper.AsX(), v.AsX(), v.AsX())
	for _, order := range []operand.U8{0b1110, 0b01} {
		g.VPSHUFD(order, v.AsX(), upper.AsX())
		fold(upper.AsX(), v.AsX(), v.AsX())
	}
	return v.AsX()
}

// result returns the first lane of v from the kernel.
func (g *x86) result(v reg.Register) { g.VMOVSS(v, address(g.ReturnIndex(0))) }

// storeNarrow stores each lane of v, which must fit, as an unsigned integer of 1 or 2 bytes.
func (g *x86) storeNarrow(v vector, size int, dst mem) {
	if g.wide() {
		map[int]func(...op){1: g.VPMOVDB, 2: g.VPMOVDW}[size](v, dst)
		return
	}
	x := g.XMM()
	g.VEXTRACTI128(operand.U8(1), v, x)
	g.VPACKUSDW(x, v.AsX(), x)
	if size == 2 {
		g.VMOVDQU(x, dst)
		return
	}
	g.VPACKUSWB(x, x, x)
	g.VMOVQ(x, dst)
}

// A place is one vector's worth of a slice, the same in every slice of a kernel.
type place struct {
	g      *x86
	index  scalar
	offset int // in values, past index
	mask   op  // the lanes inside the slice; nil for all
}

// tail returns the place offset values past index, in slices that end left values past index.
func (g *x86) tail(index, left scalar, offset int) place {
	if g.wide() {
		bits, k := g.GP32(), g.K()
		g.MOVL(operand.U32(0xffff), bits)
		g.BZHIL(left.As32(), bits, bits)
		g.KMOVW(bits, k)
		return place{g, index, offset, k}
	}
	table, back := g.GP64(), g.copyOf(left)
	g.LEAQ(global("tailMask"), table)
	g.NEGQ(back)
	return place{g, index, offset, g.apply(g.VMOVUPS, mem{Base: table, Index: back, Scale: 4, Disp: (16 + offset) * 4})}
}

// global returns the address of a variable of package vec.
func global(name string) mem { return operand.NewDataAddr(operand.Symbol{Name: "·" + name}, 0) }

// in returns p's address in a slice whose values have size bytes.
func (p place) in(base scalar, size int) mem {
	return mem{Base: base, Index: p.index, Scale: uint8(size), Disp: p.offset * size}
}

// load reads 32-bit values, with zeros past the slice's end.
func (p place) load(base scalar) vector {
	g, src := p.g, p.in(base, 4)
	if p.mask == nil {
		return g.apply(g.VMOVUPS, src)
	}
	dst := g.vector()
	if g.wide() {
		g.VMOVUPS_Z(src, p.mask, dst)
	} else {
		g.VMASKMOVPS(src, p.mask, dst)
	}
	return dst
}

// fill replaces the lanes of v that are past the slice's end by those of filler.
func (p place) fill(v, filler vector) vector {
	switch g := p.g; {
	case p.mask == nil:
		return v
	case g.wide():
		return g.apply(g.VBLENDMPS, v, filler, p.mask)
	default:
		g.VBLENDVPS(p.mask, v, filler, v)
		return v
	}
}

func (p place) store(v vector, base scalar) {
	switch g, dst := p.g, p.in(base, 4); {
	case p.mask == nil:
		g.VMOVUPS(v, dst)
	case g.wide():
		g.VMOVUPS(v, p.mask, dst)
	default:
		g.VMASKMOVPS(v, p.mask, dst)
	}
}

// steps emits body for the ith vector of each whole group of width values, while left lasts.
func (g *x86) steps(index, left scalar, width int, body func(i int, p place)) {
	g.while(left, width, func() {
		for i := range width / g.lanes {
			body(i, place{g: g, index: index, offset: i * g.lanes})
		}
		g.ADDQ(imm(width), index)
	})
}

// stepsToEnd is steps, and then a last, partial group.
func (g *x86) stepsToEnd(index, left scalar, width int, body func(i int, p place)) {
	g.steps(index, left, width, body)
	g.unless(g.JE, left, 0, func() {
		for i := range width / g.lanes {
			body(i, g.tail(index, left, i*g.lanes))
		}
	})
}

// each emits body for all of the named slice.
func (g *x86) each(name string, body func(place)) {
	g.stepsToEnd(g.copyOf(imm(0)), g.length(name), g.lanes, func(_ int, p place) { body(p) })
}

// eachWhole is each for a slice whose length is a multiple of 16.
func (g *x86) eachWhole(name string, body func(place)) {
	g.steps(g.copyOf(imm(0)), g.length(name), g.lanes, func(_ int, p place) { body(p) })
}
