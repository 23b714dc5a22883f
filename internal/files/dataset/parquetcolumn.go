package dataset

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/x448/float16"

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
	feature  int

	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	buffer [256]parquet.Value
	unread []parquet.Value
}

func newParquetColumn(top *parquet.Column) *parquetColumn {
	c := &parquetColumn{leaf: top, kind: kindText}
	for len(c.leaf.Columns()) == 1 { // a list is two groups around its element
		c.leaf = c.leaf.Columns()[0]
	}
	if !c.leaf.Leaf() {
		return c
	}
	c.physical = c.leaf.Type().Kind()
	if logical := c.leaf.Type().LogicalType(); logical != nil && logical.Value != nil {
		c.logical = logical.String()
	}
	c.unsigned = strings.HasPrefix(c.logical, "INT") && strings.HasSuffix(c.logical, "false)")
	plain := c.logical == "" || strings.HasPrefix(c.logical, "INT") // not a date, say
	switch {
	case c.logical == "NULL":
		c.kind = kindBlank
	case c.logical != "FLOAT16" && (!plain || c.physical == parquet.Int96 || c.physical >= parquet.ByteArray):
	case c.leaf.MaxRepetitionLevel() > 0:
		c.kind = kindVector
	default:
		c.kind = kindNumber
	}
	return c
}

// read fills the column's part of rows, or its row of features.
func (c *parquetColumn) read(rows []Row, features vec.Matrix) (err error) {
	defer recoverParquet(&err)
	if c.use == useFeature {
		return c.readNumbers(features.Row(c.feature))
	}
	store := vectorStore{expected: len(rows)}
	var x []float32
	for i := range rows {
		taken, err := c.take(1)
		if err != nil {
			return err
		}
		first := taken[0]
		if c.use != useVector {
			*c.use.text(&rows[i]) = c.text(&first)
			continue
		}
		if x, err = c.restOfList(append(x[:0], c.number(&first))); err != nil {
			return err
		}
		if len(x) > 1 || !first.IsNull() { // else the list is empty or null
			rows[i].X, rows[i].err = store.keep(x)
		}
	}
	return nil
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

func (c *parquetColumn) text(v *parquet.Value) string {
	switch {
	case v.IsNull():
		return ""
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
