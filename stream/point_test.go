package stream

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
)

var encodings = []Encoding{JSON, MsgPack}

type object = map[string]any

func pack(t testing.TB, v any) []byte {
	t.Helper()
	body, err := msgpack.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// bothWays returns a JSON text, and the same value as MessagePack.
func bothWays(t testing.TB, text string) [][]byte {
	t.Helper()
	var v any
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return [][]byte{[]byte(text), pack(t, v)}
}

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	body, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func onePoint(t *testing.T, body []byte) Point {
	t.Helper()
	points, err := new(Decoder).Points(nil, body)
	if err != nil || len(points) != 1 {
		t.Fatalf("%q gave %d points and %v", body, len(points), err)
	}
	return points[0]
}

func values(x Vector) []float32 {
	out := make([]float32, x.Len())
	x.CopyTo(out)
	return out
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestVectorForms(t *testing.T) {
	oneTwo := unhex(t, "0000803f 00000040")
	numpyWithByteKeys := unhex(t, "81 a178 85 c4026e64 c3 c40474797065 a33c6634 c4046b696e64 c400 c4057368617065 9102 c40464617461 c408 0000803f00000040")
	for name, c := range map[string]struct {
		body []byte
		want []float32
	}{
		"double, float and int": {unhex(t, "81 a178 93 cb3ff8000000000000 ca40200000 03"), []float32{1.5, 2.5, 3}},
		"every integer type": {unhex(t, "81 a178 9a ff ccff cd0100 ce00010000 cfffffffffffffffff d080 d1ff00 d2ffff0000 d3fffffffffffffffe 7f"),
			[]float32{-1, 255, 256, 65536, 1 << 64, -128, -256, -65536, -2, 127}},
		"spaced JSON":      {[]byte("\ufeff { \"x\" : [ 1 ,\r\n\t-2.5e0, 1E+2 , 0.12345678901234567890123 ] } \n"), []float32{1, -2.5, 100, 0.12345679}},
		"base64":           {[]byte(`{"x":"AACAPwAAAEA="}`), []float32{1, 2}},
		"unpadded base64":  {[]byte(`{"x":"AACAPwAAAEA"}`), []float32{1, 2}},
		"escaped base64":   {[]byte(`{"x":"\/\/8=\n","dtype":"u8"}`), []float32{255, 255}},
		"f64":              {[]byte(`{"dtype":"f64","x":"AAAAAAAA8D8AAAAAAAAAQA=="}`), []float32{1, 2}},
		"bin":              {pack(t, object{"x": oneTwo}), []float32{1, 2}},
		"f16":              {pack(t, object{"x": unhex(t, "003c 00c0"), "dtype": "f16"}), []float32{1, -2}},
		"i8":               {pack(t, object{"x": []byte{1, 0xfe}, "dtype": "i8"}), []float32{1, -2}},
		"u8":               {pack(t, object{"x": []byte{1, 0xfe}, "dtype": "u8"}), []float32{1, 254}},
		"numpy":            {pack(t, object{"x": object{"nd": true, "type": "<f4", "kind": "", "shape": []int{1, 2}, "data": oneTwo}}), []float32{1, 2}},
		"numpy, byte keys": {numpyWithByteKeys, []float32{1, 2}},
	} {
		if p := onePoint(t, c.body); p.Err != nil || !slices.Equal(values(p.X), c.want) {
			t.Errorf("%s: got %v and %v, want %v", name, values(p.X), p.Err, c.want)
		}
	}
}

func TestLabelForms(t *testing.T) {
	for field, want := range map[string]string{
		`"other":1`: "", `"label":null`: "", `"label":""`: "",
		`"label":0`: "0", `"label":-0.0`: "0", `"label":1`: "1", `"label":1.0`: "1", `"label":"1"`: "1", `"label":1e2`: "100",
		`"label":"NA"`: "NA", `"label":-1`: "-1", `"label":true`: "true", `"label":"\u732b \"\ud83d\ude00"`: "猫 \"😀",
	} {
		for _, body := range bothWays(t, `{"x":[1],`+field+`}`) {
			if p := onePoint(t, body); p.Err != nil || p.Label != want {
				t.Errorf("%s as %s: got %q and %v, want %q", field, Detect(body), p.Label, p.Err, want)
			}
		}
	}
	for _, body := range [][]byte{
		[]byte(`{"x":[1],"id":18446744073709551615,"label":NaN}`),
		pack(t, object{"x": []int{1}, "id": uint64(math.MaxUint64), "label": math.NaN()}),
	} {
		if p := onePoint(t, body); p.Err != nil || p.ID != "18446744073709551615" || p.Label != "" {
			t.Errorf("a large id and a label of NaN gave %+v", p)
		}
	}
}

func TestBadPointSparesItsNeighbours(t *testing.T) {
	check := func(body []byte, cause string) {
		t.Helper()
		points, err := new(Decoder).Points(nil, body)
		if err != nil || len(points) != 3 {
			t.Fatalf("%q: got %d points and %v", body, len(points), err)
		}
		wantError(t, points[1].Err, cause)
		if points[0].Err != nil || points[2].Err != nil || points[0].X.Floats[0] != 1 || points[2].X.Floats[0] != 3 {
			t.Errorf("%q: the neighbours are %+v and %+v", body, points[0], points[2])
		}
	}
	between := func(bad string) string { return `[{"x":[1]},` + bad + `,{"x":[3]}]` }
	for bad, cause := range map[string]string{
		`{"id":"a"}`:                        "x is missing",
		`{"x":null}`:                        "x is missing",
		`{"x":[]}`:                          "no values",
		`{"x":""}`:                          "no values",
		`{"x":[null,1]}`:                    "x[0] is null",
		`{"x":[1,"2"]}`:                     "x[1] is a string",
		`{"x":[[1,2],[3,4]]}`:               "x[0] is an array",
		`{"x":[1,1e39]}`:                    "x[1] is infinite, or too large",
		`{"x":{"0":1}}`:                     "x is an object",
		`{"x":"[1, 2]"}`:                    "not base64",
		`{"x":"AACAPwAA"}`:                  "6 bytes",
		`{"x":"AADAfw=="}`:                  "x[0] is NaN",
		`{"x":"AAAA","dtype":"real"}`:       `dtype "real"`,
		`{"x":[1],"label":1.5}`:             "label 1.5",
		`{"x":[1],"id":9007199254740993.0}`: "not an exact whole number",
		`{"x":[1],"label":["a","b"]}`:       "a list of several",
		`7`:                                 "expected an object",
		`{"x":[1],"other":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}`: "nests",
	} {
		for _, body := range bothWays(t, between(bad)) {
			check(body, cause)
		}
	}
	check([]byte(between(`{"x":[NaN,1]}`)), "x[0] is NaN")
	check([]byte(between(`{"x":[1,-Infinity]}`)), "x[1] is infinite")
	check([]byte(between("{\"x\":[1],\"note\":\"caf\xe9\"}")), "note is not valid UTF-8")
	check([]byte(between("{\"x\":[1],\"note\":\"caf\xe9\\n\"}")), "note is not valid UTF-8")
	for cause, x := range map[string]any{
		"x[0] is NaN":              []float64{math.NaN()},
		"its shape needs 8":        object{"type": "<f4", "shape": []int{2}, "data": make([]byte, 4)},
		`numpy array of type "<i8`: object{"type": "<i8", "shape": []int{1}, "data": make([]byte, 8)},
		"2 dimensions":             object{"type": "|u1", "shape": []int{2, 2}, "data": make([]byte, 4)},
	} {
		check(pack(t, []object{{"x": []int{1}}, {"x": x}, {"x": []int{3}}}), cause)
	}
}

func TestBadPointKeepsItsID(t *testing.T) {
	if p := onePoint(t, []byte(`{"x":[null],"id":"a"}`)); p.ID != "a" || p.Err == nil {
		t.Errorf("got %+v", p)
	}
}

func TestUnreadableMessage(t *testing.T) {
	for body, cause := range map[string]string{
		"":                         "ends too soon",
		`[{"x":[1]},{"x":[2`:       "ends too soon",
		"{\"x\":[1]}\n{\"x\":[2]}": "put several objects in an array",
		`{"x":[1,]}`:               "at byte 8",
		`{"x":[01]}`:               "malformed JSON",
		`{x:[1]}`:                  "malformed JSON",
		`[0.1,0.2]`:                "a message is an object",
		"\x81\xa1x\x91\xc1":        "malformed MessagePack",
		"\x81\xa1x\x91\x01\x01":    "more follows",
		"[" + strings.Repeat("{},", MaxBatch) + "{}]": "at most",
	} {
		points, err := new(Decoder).Points(make([]Point, 1), []byte(body))
		wantError(t, err, cause)
		if len(points) != 1 {
			t.Errorf("%.20q: %d points were appended", body, len(points)-1)
		}
	}
}

// Bodies that claim huge lengths, or nest without end, must cost no more than their size warrants.
func TestClaimsAreNotTrusted(t *testing.T) {
	for _, body := range [][]byte{
		unhex(t, "dd ffffffff"),
		unhex(t, "df ffffffff"),
		unhex(t, "81 a178 dd ffffffff"),
		unhex(t, "81 a178 c6 ffffffff"),
		unhex(t, "81 a7 636c6173736573 dd ffffffff"),
		append(unhex(t, "81 a178"), bytes.Repeat([]byte{0x91}, 1<<20)...),
		append([]byte(`{"x":`), bytes.Repeat([]byte{'['}, 1<<20)...),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := new(Decoder).Points(nil, body)
		errs := []error{err, Unmarshal(body, new(Status)), DecodeFeed(new(Feed), body)}
		runtime.ReadMemStats(&after)
		if slices.Contains(errs, nil) {
			t.Errorf("%.12x: got %v", body, errs)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > uint64(1<<20+200*len(body)) {
			t.Errorf("%.12x: %d bytes allocated", body, used)
		}
	}
}

func TestEmbedder(t *testing.T) {
	p := onePoint(t, []byte(`{"x":[1,2],"embedder":"e5-large"}`))
	wantError(t, p.CheckEmbedder("minilm"), `embedder is "e5-large"; this model takes "minilm"`)
	if err := errors.Join(p.CheckEmbedder("e5-large"), p.CheckEmbedder(""), new(Point).CheckEmbedder("minilm")); err != nil {
		t.Error(err)
	}
}

func TestPointsRoundTrip(t *testing.T) {
	want := []Point{
		{X: Vector{Floats: []float32{0.1, -3e38, 1e-45}}},
		{ID: "a\"\\\n\x00é", X: Vector{Bytes: []byte{0, 255}}, Label: "-1", Source: "s", Note: strings.Repeat("long ", 99), Embedder: "e"},
	}
	for _, enc := range encodings {
		body := AppendPoints(nil, enc, want)
		if got, err := new(Decoder).Points(nil, body); err != nil || !reflect.DeepEqual(got, want) || Detect(body) != enc {
			t.Errorf("%s: got %+v and %v", enc, got, err)
		}
	}
}

func TestBytesAreNotCopied(t *testing.T) {
	body := AppendPoints(nil, MsgPack, digitPoints(100, false))
	var d Decoder
	points, _ := d.Points(nil, body)
	if allocs := testing.AllocsPerRun(5, func() { points, _ = d.Points(points[:0], body) }); allocs > 2 {
		t.Errorf("%v allocations for 100 points", allocs)
	}
	clear(body)
	if slices.Max(points[99].X.Bytes) != 0 {
		t.Error("the vector does not share the body's memory")
	}
}

func TestNumbersMatchStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"0", "-0", "0.000", "16777217", "16777217.0000001", "7.038531e-26", "1e-50", "1e-99999", "9999999999999999999", "18446744073709551617", "0.00000000000000000000012"}
	for range 20000 {
		f := float32(random.NormFloat64() * math.Pow(10, float64(random.IntN(24)-14)))
		midway := (float64(f) + float64(math.Nextafter32(f, 2*f))) / 2
		texts = append(texts, fmt.Sprint(f), fmt.Sprint(float64(f)), fmt.Sprint(midway), strconv.FormatFloat(midway, 'f', random.IntN(22), 64))
	}
	got := onePoint(t, []byte(`{"x":[`+strings.Join(texts, ", ")+`]}`)).X.Floats
	for i, text := range texts {
		if want, _ := strconv.ParseFloat(text, 32); math.Float32bits(got[i]) != math.Float32bits(float32(want)) {
			t.Fatalf("%s: got %v, want %v", text, got[i], float32(want))
		}
	}
}
