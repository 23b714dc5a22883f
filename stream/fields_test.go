package stream

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wickml/wick/field"
)

func TestFields(t *testing.T) {
	text := `{"text":"hello","fields":{"age":39,"hours":null,"job":"clerk","ok":true,"user":{"at":[1,2],"tags":["a","b"]}}}`
	want := []Field{
		field.Number("age", 39), field.Missing("hours"), field.String("job", "clerk"), field.Flag("ok", true),
		field.Number("user.at.0", 1), field.Number("user.at.1", 2), field.String("user.tags", "a b"),
	}
	for _, body := range bothWays(t, text) {
		points, err := new(Decoder).Points(nil, body)
		if err != nil {
			t.Fatal(err)
		}
		slices.SortFunc(points[0].Fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
		again, err := new(Decoder).Points(nil, AppendPoints(nil, Detect(body), points))
		if err != nil || !reflect.DeepEqual(again, []Point{{Note: "hello", Fields: want}}) {
			t.Errorf("got %+v and %v", again, err)
		}
	}
}

func TestColumnsHoldForTheRestOfAMessage(t *testing.T) {
	var d Decoder
	for _, body := range bothWays(t, `[{"x":[1,null]},{"columns":["a","b"],"x":[1,2]},{"x":[null,2]},{"columns":null,"x":[3,4]}]`) {
		points, err := d.Points(nil, body)
		if err != nil || points[0].Err == nil {
			t.Fatalf("got %+v and %v", points, err)
		}
		points, _ = d.Points(nil, AppendPoints(nil, Detect(body), points[1:]))
		var got []string
		for _, p := range points {
			got = append(got, fmt.Sprint(p.Columns, p.X.Floats, p.Err))
		}
		if want := []string{"[a b] [1 2] <nil>", "[a b] [NaN 2] <nil>", "[] [3 4] <nil>"}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestALongTextBesideAVectorIsCutAndNotRefused(t *testing.T) {
	long := strings.Repeat("é", longestNote)
	points, _ := new(Decoder).Points(nil, fmt.Appendf(nil, `[{"x":[1],"text":"%s"},{"text":"%[1]s"}]`, long))
	if len(points[0].Note) > longestNote || points[1].Note != long {
		t.Errorf("the notes have %d and %d bytes", len(points[0].Note), len(points[1].Note))
	}
}
