package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/x448/float16"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/vec"
)

// parquetColumn reads the values of one column.
type parquetColumn struct {
	leaf     *parquet.Column
	kind     kind
	physical parquet.Kind
	logical  string
	unsigned bool
	use      use
	name     string
	place    int // among the features, or the fields
	list     bool
	scale    int              // of a decimal; else -1
	classes  []string         // that its numbers stand for
	sparse   []*parquetColumn // the size and the indices, if these are the values of Spark's vectors
	x        []float32

	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	buffer [256]parquet.Value
	unread []parquet.Value
}

// parquetColumns returns the columns of a group. Those of a struct are named struct.member.
func parquetColumns(group *parquet.Column, prefix string) (all []*parquetColumn) {
	for _, top := range group.Columns() {
		size, indices, values := top.Column("size"), top.Column("indices"), top.Column("values")
		switch c := newParquetColumn(top); {
		case size != nil && indices != nil && values != nil: // Spark's vector, dense or sparse
			c = newParquetColumn(values)
			c.name, c.sparse = prefix+top.Name(), []*parquetColumn{newParquetColumn(size), newParquetColumn(indices)}
			all = append(all, c)
		case !top.Leaf() && c.leaf.MaxRepetitionLevel() == 0:
			all = append(all, parquetColumns(top, prefix+top.Name()+".")...)
		default:
			c.name, all = prefix+top.Name(), append(all, c)
		}
	}
	return all
}

func newParquetColumn(top *parquet.Column) *parquetColumn {
	c := &parquetColumn{leaf: top, kind: kindOther, scale: -1}
	for len(c.leaf.Columns()) == 1 { // a list is two groups around its element
		c.leaf = c.leaf.Columns()[0]
	}
	if !c.leaf.Leaf() {
		return c
	}
	c.physical, c.list = c.leaf.Type().Kind(), c.leaf.MaxRepetitionLevel() > 0
	if logical := c.leaf.Type().LogicalType(); logical != nil && logical.Value != nil {
		c.logical = logical.String()
	}
	_, _ = fmt.Sscanf(c.logical, "DECIMAL(%d,%d)", new(int), &c.scale) // if it is one
	c.unsigned = strings.HasPrefix(c.logical, "INT") && strings.HasSuffix(c.logical, "false)")
	number := c.logical == "FLOAT16" || c.scale >= 0 ||
		(c.logical == "" || strings.HasPrefix(c.logical, "INT")) && c.physical != parquet.Int96 && c.physical < parquet.ByteArray
	switch {
	case c.logical == "NULL" || c.logical == "UNKNOWN":
		c.kind = kindBlank
	case number && c.list:
		c.kind = kindVector
	case number:
		c.kind = kindNumber
	case c.logical != "" && c.physical >= parquet.ByteArray || c.physical == parquet.ByteArray && top.Leaf():
		c.kind = kindText
	}
	return c
}

// read fills the column's part of rows, or its row of features.
func (c *parquetColumn) read(rows []Row, features vec.Matrix) (err error) {
	defer recoverParquet(&err)
	if c.use == useFeature {
		return c.readNumbers(features.Row(c.place))
	}
	store := vectorStore{expected: len(rows)}
	for i := 0; i < len(rows) && err == nil; i++ {
		row := &rows[i]
		switch {
		case c.use == useVector:
			var x []float32
			if x, err = c.readVector(); len(x) > 0 {
				row.X, row.err = store.keep(x)
			}
		case c.use != useField:
			*c.use.text(row), err = c.readText()
		case c.kind == kindNumber:
			var v [1]float32
			err = c.readNumbers(v[:])
			row.Fields[c.place] = field.Number(c.name, v[0])
		default:
			var text string
			text, err = c.readText()
			row.Fields[c.place] = field.String(c.name, strings.ToValidUTF8(text, "\ufffd"))
		}
	}
	return err
}

// readText returns the next row's value. A list of labels is written as JSON, and any other is joined.
func (c *parquetColumn) readText() (string, error) {
	var texts []string
	for first := true; first || c.list && c.fill() == nil && c.unread[0].RepetitionLevel() > 0; first = false {
		taken, err := c.take(1)
		if err != nil || !c.list {
			return c.firstText(taken), err
		}
		texts = append(texts, c.text(&taken[0]))
	}
	if c.use == useLabel && len(texts) > 1 {
		return `["` + strings.Join(texts, `", "`) + `"]`, nil
	}
	return strings.Join(texts, " "), nil
}

func (c *parquetColumn) firstText(values []parquet.Value) string {
	if len(values) == 0 {
		return ""
	}
	return c.text(&values[0])
}

// readList returns the next row's numbers, which are valid until the next call.
func (c *parquetColumn) readList() (_ []float32, err error) {
	taken, err := c.take(1)
	if err != nil {
		return nil, err
	}
	null := taken[0].IsNull()
	if c.x, err = c.restOfList(append(c.x[:0], c.number(&taken[0]))); null && len(c.x) == 1 { // the list is empty or null
		return nil, err
	}
	return c.x, err
}

func (c *parquetColumn) readVector() ([]float32, error) {
	values, err := c.readList()
	if c.sparse == nil || err != nil {
		return values, err
	}
	size, errSize := c.sparse[0].readList()
	indices, errIndices := c.sparse[1].readList()
	if err = cmp.Or(errSize, errIndices); err != nil || size == nil {
		return values, err
	}
	if size[0] > maxWidth {
		return nil, fmt.Errorf("a sparse vector has more than %d values", maxWidth)
	}
	x := make([]float32, int(size[0]))
	for i, j := range indices {
		x[int(j)] = values[i]
	}
	return x, nil
}

func (c *parquetColumn) readNumbers(dst []float32) error {
	for len(dst) > 0 {
		taken, err := c.take(len(dst))
		if err != nil {
			return err
		}
		for i := range taken {
			dst[i] = c.number(&taken[i])
		}
		dst = dst[len(taken):]
	}
	return nil
}

// take returns from 1 to n values, which the file has promised. They are valid until the next are read.
func (c *parquetColumn) take(n int) (taken []parquet.Value, err error) {
	if err = c.fill(); errors.Is(err, io.EOF) {
		return nil, errCutShort
	}
	n = min(n, len(c.unread))
	taken, c.unread = c.unread[:n], c.unread[n:]
	return taken, err
}

// restOfList appends values up to the first of the next row.
func (c *parquetColumn) restOfList(x []float32) ([]float32, error) {
	for len(x) <= maxWidth {
		if err := c.fill(); errors.Is(err, io.EOF) {
			return x, nil
		} else if err != nil {
			return nil, err
		}
		for i := range c.unread {
			v := &c.unread[i]
			switch {
			case v.RepetitionLevel() == 0:
				c.unread = c.unread[i:]
				return x, nil
			case v.Kind() == parquet.Float:
				x = append(x, v.Float())
			default:
				x = append(x, c.number(v))
			}
		}
		c.unread = nil
	}
	return nil, fmt.Errorf("a list has more than %d values", maxWidth)
}

// fill makes sure that there is an unread value.
func (c *parquetColumn) fill() (err error) {
	for len(c.unread) == 0 {
		if c.values == nil {
			if c.page != nil {
				parquet.Release(c.page)
			}
			if c.page, err = c.pages.ReadPage(); err != nil {
				c.page = nil
				return err
			}
			c.values = c.page.Values()
		}
		n, err := c.values.ReadValues(c.buffer[:])
		if c.unread = c.buffer[:n]; errors.Is(err, io.EOF) || err == nil && n == 0 {
			c.values = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c *parquetColumn) number(v *parquet.Value) float32 {
	switch {
	case v.IsNull():
		return float32(math.NaN())
	case c.scale >= 0:
		f, _ := c.decimal(v).Float32()
		return f
	case c.physical == parquet.Float:
		return v.Float()
	case c.physical == parquet.Double:
		return float32(v.Double())
	case c.physical == parquet.FixedLenByteArray:
		return float16.Frombits(uint16(v.ByteArray()[0]) | uint16(v.ByteArray()[1])<<8).Float32()
	case c.unsigned && c.physical == parquet.Int32:
		return float32(v.Uint32())
	case c.unsigned:
		return float32(v.Uint64())
	case c.physical == parquet.Int32:
		return float32(v.Int32())
	}
	return float32(v.Int64()) // a boolean too
}

// decimal reads an integer, or one in big-endian two's complement, over a power of ten.
func (c *parquetColumn) decimal(v *parquet.Value) *big.Rat {
	n := big.NewInt(v.Int64())
	if c.physical == parquet.Int32 {
		n.SetInt64(int64(v.Int32()))
	} else if c.physical >= parquet.ByteArray {
		b := v.ByteArray()
		if n.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	return new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(min(c.scale, 100))), nil))
}

func (c *parquetColumn) text(v *parquet.Value) string {
	switch {
	case v.IsNull():
		return ""
	case c.classes != nil && c.physical <= parquet.Int64:
		if n := int(c.number(v)); n >= 0 && n < len(c.classes) {
			return c.classes[n]
		} else if n < 0 { // as in a test set
			return ""
		}
	case c.scale >= 0:
		return c.decimal(v).FloatString(c.scale)
	case c.logical == "UUID":
		return uuid.UUID(v.ByteArray()).String()
	case c.physical == parquet.Double:
		return floatText(v.Double(), 64)
	case c.physical == parquet.Float || c.logical == "FLOAT16":
		return floatText(float64(c.number(v)), 32)
	case c.unsigned && c.physical == parquet.Int32:
		return strconv.FormatUint(uint64(v.Uint32()), 10)
	case c.unsigned:
		return strconv.FormatUint(v.Uint64(), 10)
	case c.physical >= parquet.ByteArray:
		return string(v.ByteArray())
	}
	return v.String()
}
