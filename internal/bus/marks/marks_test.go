package marks

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func TestRefusalsGoToTheirMessagesMark(t *testing.T) {
	var table Table
	table.Refuse("a", errors.New("too wide"), false)
	table.End("f.1 one")
	table.Refuse("b", errors.New("not this publisher's"), false)
	table.End("")
	table.End("f.2 other")
	table.End("g.1 elsewhere")
	table.End("f.3 " + strings.Repeat("x", MaxHeader))
	table.End("f.4 \xff")
	frozen := table.Clone()
	table.Refuse("c", errors.New("again"), true)
	table.End("f.1 two")

	want := []Mark{{"f.1", "two", Refusals{Duplicates: 1, Rejected: 1, Example: "a: too wide"}}, {Key: "f.2", Value: "other"}}
	if got := table.Find("f."); !reflect.DeepEqual(got, want) {
		t.Errorf("marks = %+v", got)
	}
	if got := frozen.Find("f.1"); got[0].Value != "one" {
		t.Errorf("the clone changed: %+v", got)
	}
}

func TestSurvivesACheckpointInsideAMessage(t *testing.T) {
	var table, restored Table
	table.End("k 1")
	table.Refuse(strings.Repeat("é", 500)+"\xff", errors.New("too long"), false)
	body, err := json.Marshal(table)
	if err != nil || json.Unmarshal(body, &restored) != nil || !reflect.DeepEqual(table, restored) {
		t.Errorf("%v: %+v became %+v", err, table, restored)
	}
}

func TestTheStillestGivesWay(t *testing.T) {
	var table Table
	for i := range Cap {
		table.End(strconv.Itoa(i) + ". v")
	}
	table.End("0. moved")
	table.End("new. v")
	if len(table.Marks) != Cap || table.Dropped != 1 || len(table.Find("0.")) != 1 || len(table.Find("1.")) != 0 {
		t.Errorf("%d marks, %d dropped", len(table.Marks), table.Dropped)
	}
}
