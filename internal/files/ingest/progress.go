package ingest

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/files/dataset"
)

// progress says which rows have been sent: how many, and digests of them. It is the value of a mark.
type progress struct {
	rows           int
	points, labels uint64 // labels is 0 once other labels have been sent for the same points
	// ladder has the points' digest after 8, 64, 512, ... rows, so that two inputs
	// that merely begin alike are told apart without reading all of one.
	ladder string

	// The rest is for rows without ids.
	span   int // the row numbers in their ids are lower
	sketch sketch
	paired bool // an edited file has been sent since, so rows and the digests no longer tell the ids
}

func (p progress) String() string {
	return fmt.Sprintf("2:%d:%x:%x:%s:%d:%v:%.1s", p.rows, p.points, p.labels, p.ladder, p.span, p.sketch, strconv.FormatBool(p.paired))
}

func parseProgress(value string) (p progress, ok bool) {
	fields := strings.Split(value, ":")
	if len(fields) == 5 && fields[0] == "1" {
		fields = append(fields, "0", "", "f")
	} else if len(fields) != 8 || fields[0] != "2" {
		return p, false
	}
	var errs [6]error
	p.rows, errs[0] = strconv.Atoi(fields[1])
	p.points, errs[1] = strconv.ParseUint(fields[2], 16, 64)
	p.labels, errs[2] = strconv.ParseUint(fields[3], 16, 64)
	p.ladder = fields[4]
	p.span, errs[3] = strconv.Atoi(fields[5])
	p.sketch, errs[4] = parseSketch(fields[6])
	p.paired, errs[5] = strconv.ParseBool(fields[7])
	return p, errs == [6]error{}
}

// digester follows the rows of an input. It sees what was read, so a file and its gzipped copy are the same.
type digester struct {
	progress
	numbered bool   // the rows have no ids
	values   uint64 // if so, the hash of the last one's
	deferred bool   // some labels follow their points, so a mark cannot vouch for them
	scratch  []byte
}

// newDigester returns one for an input whose ids get the given prefix.
func newDigester(info dataset.Info, prefix string) *digester {
	d := &digester{numbered: info.IDs == ""}
	if prefix != "" {
		d.points = xxhash.Sum64String(prefix)
	}
	return d
}

const rungDigits = 8

func (d *digester) add(row *dataset.Row) {
	le := binary.LittleEndian
	begin := func(digest uint64, texts ...string) []byte {
		b := le.AppendUint64(d.scratch[:0], digest)
		for _, text := range texts {
			b = append(le.AppendUint32(b, uint32(len(text))), text...)
		}
		return b
	}
	d.scratch = begin(d.points, row.ID, row.Embedder)
	head := len(d.scratch)
	d.scratch = le.AppendUint64(d.scratch, xxhash.Sum64(row.X.Bytes))
	for _, v := range row.X.Floats {
		d.scratch = le.AppendUint32(d.scratch, math.Float32bits(v))
	}
	for _, f := range row.Fields {
		d.scratch = le.AppendUint32(append(append(d.scratch, f.Name...), f.String...), math.Float32bits(f.Number)+uint32(f.Kind))
	}
	if row.X.Len()+len(row.Fields) == 0 {
		d.scratch = append(d.scratch, row.Note...)
	}
	if d.points = xxhash.Sum64(d.scratch); d.numbered {
		d.values, d.span = xxhash.Sum64(d.scratch[head:]), rowNumber(row)+1
		d.sketch.add(d.values)
	}
	d.labels = xxhash.Sum64(begin(d.labels, row.Label, row.Source))
	if d.deferred = d.deferred || row.Given != nil; d.deferred {
		d.labels = 0
	}

	if d.rows++; d.rows == 8<<(3*len(d.ladder)/rungDigits) {
		d.ladder += fmt.Sprintf("%0*x", rungDigits, uint32(d.points))
	}
}
