package online_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

type plainVote struct {
	source, class     string
	time              time.Time
	confirmed, lapsed bool
}

// plainLedger is what the ledger must hold, with no caps and no model.
type plainLedger struct {
	votes  map[string][]plainVote // oldest first
	points map[string]float32     // by id, which of its two versions has come
}

func (p *plainLedger) class(id string) string {
	if v := p.votes[id]; len(v) > 0 && !v[len(v)-1].lapsed {
		return v[len(v)-1].class
	}
	return ""
}

func (p *plainLedger) retract(id, source string) {
	p.votes[id] = slices.DeleteFunc(p.votes[id], func(v plainVote) bool { return source == "" || v.source == source })
}

func (p *plainLedger) give(id string, next plainVote) {
	votes := p.votes[id]
	if i := slices.IndexFunc(votes, func(v plainVote) bool { return v.source == next.source }); i >= 0 {
		if old := votes[i]; old.class == next.class && !old.lapsed {
			if next.confirmed = old.confirmed; i == len(votes)-1 {
				return
			}
		}
		votes = slices.Delete(votes, i, i+1)
	}
	p.votes[id] = append(votes, next)
}

func (p *plainLedger) export() (lines []string) {
	for _, id := range slices.Sorted(maps.Keys(p.votes)) {
		for i, v := range p.votes[id] {
			_, come := p.points[id]
			state := "counts"
			switch {
			case v.lapsed:
				state = online.StateExpired
			case i < len(p.votes[id])-1:
				state = online.StateCovered
			case !come:
				state = online.StateWaiting
			}
			lines = append(lines, fmt.Sprint(id, " ", v.class, " ", v.source, " ", v.time.Unix(), " ", v.confirmed, " ", state))
		}
	}
	return lines
}

// trial does random things to a learner, a twin that is restarted now and then, and a plain ledger.
type trial struct {
	*testing.T
	random  *rand.Rand
	l, twin *online.Learner
	plain   plainLedger
	now     time.Time
	sent    int // ids below it have been sent as points
	renames int

	running   *summary.Sample
	snapshots []*summary.Snapshot
}

// valuesOf returns one of the two vectors that an id may come with. The id can be read back from it.
func valuesOf(id string, version float32) online.Vector {
	n, _ := strconv.Atoi(id)
	return at(float32(n%5*100)+version, float32(n)/64)
}

func (s *trial) both(f func(l *online.Learner) any) {
	s.Helper()
	got, again := f(s.l), f(s.twin)
	if fmt.Sprint(got) != fmt.Sprint(again) {
		s.Fatalf("the learner gave %v, and its restarted twin %v", got, again)
	}
}

func (s *trial) pick(names ...string) string { return names[s.random.IntN(len(names))] }

func (s *trial) anyID() string {
	if ids := slices.Sorted(maps.Keys(s.plain.votes)); len(ids) > 0 && s.random.IntN(2) == 0 {
		return s.pick(ids...)
	}
	return strconv.Itoa(s.random.IntN(s.sent + 100))
}

func (s *trial) anyClass() string { return s.pick("a", "b", "c", "d", "e") }

func (s *trial) anySource() string { return s.pick("", "ana", "bob", "cy") }

func (s *trial) points() {
	var points []online.Point
	for range 1 + s.random.IntN(120) {
		id, version := strconv.Itoa(s.sent), float32(0)
		if s.sent++; s.random.IntN(10) == 0 {
			id, version = s.anyID(), float32(s.random.IntN(2))
		}
		p := online.Point{ID: id, X: valuesOf(id, version), Via: &online.Delivery{Time: s.now}}
		held, known := s.plain.points[id]
		if s.random.IntN(6) == 0 && (known || s.plain.class(id) == "") {
			p.Label, p.Source = s.anyClass(), s.anySource()
		}
		if !known {
			s.plain.points[id], held = version, version
		}
		if points = append(points, p); p.Label != "" && held == version {
			s.plain.give(id, plainVote{source: p.Source, class: p.Label, time: s.now})
		}
	}
	s.both(func(l *online.Learner) any {
		if l == s.l {
			return s.learnNoting(points)
		}
		var answers []online.Answer
		for part := range slices.Chunk(points, 7) {
			answers = l.Learn(answers, part)
		}
		return answers
	})
}

// learnNoting learns points one by one, since a label may expire just before its point comes.
func (s *trial) learnNoting(points []online.Point) (answers []online.Answer) {
	for _, p := range points {
		answers = s.l.Learn(answers, []online.Point{p})
		if conflict := errors.Is(answers[len(answers)-1].Err, online.ErrConflict); conflict == slices.Equal(p.X.Floats, valuesOf(p.ID, s.plain.points[p.ID]).Floats) {
			s.Fatalf("%+v got %+v", p, answers[len(answers)-1])
		}
		s.noteExpired()
	}
	return answers
}

func (s *trial) noteExpired() {
	for _, e := range s.l.TakeEvents() {
		for i, v := range s.plain.votes[e.ID] {
			_, come := s.plain.points[e.ID]
			s.plain.votes[e.ID][i].lapsed = v.lapsed || !come || v.time != s.now
		}
	}
}

func (s *trial) label() {
	in := online.Label{ID: s.anyID(), Class: s.anyClass(), Source: s.anySource(), Via: &online.Delivery{Time: s.now}}
	var want error
	held, known := s.plain.points[in.ID]
	switch s.random.IntN(6) {
	case 0:
		in.Class = ""
	case 1:
		if in.If = new(s.pick("", "a", s.plain.class(in.ID))); *in.If != s.plain.class(in.ID) {
			want = online.ErrChanged
		}
	case 2:
		version := float32(s.random.IntN(2))
		if in.X = valuesOf(in.ID, version); !known {
			s.plain.points[in.ID] = version
		} else if version != held {
			want = online.ErrConflict
		}
	}
	s.both(func(l *online.Learner) any {
		outcome, err := l.Label(in)
		if !errors.Is(err, want) {
			s.Fatalf("%+v: %v, want %v", in, err, want)
		}
		return outcome
	})
	if in.Class == "" {
		s.plain.retract(in.ID, in.Source)
	} else if want == nil {
		s.plain.give(in.ID, plainVote{source: in.Source, class: in.Class, time: s.now})
	}
}

func (s *trial) confirm() {
	id, confirmed := s.anyID(), s.random.IntN(3) > 0
	s.both(func(l *online.Learner) any { return l.SetConfirmed(id, confirmed, nil) })
	for i, v := range s.plain.votes[id] {
		if v.class == s.plain.class(id) && !v.lapsed {
			s.plain.votes[id][i].confirmed = confirmed
		}
	}
}

func (s *trial) withdraw() {
	source := s.pick("ana", "bob", "cy", "junk", "junk")
	s.both(func(l *online.Learner) any { return l.Withdraw(source) })
	for id := range s.plain.votes {
		s.plain.retract(id, source)
	}
}

func (s *trial) junk() {
	for i := range 30 {
		in := online.Label{ID: s.anyID(), Class: fmt.Sprint("junk", i), Source: "junk", Via: &online.Delivery{Time: s.now}}
		s.both(func(l *online.Learner) any { return fmt.Sprint(l.Label(in)) })
		s.plain.give(in.ID, plainVote{source: in.Source, class: in.Class, time: s.now})
		s.noteExpired()
	}
}

func (s *trial) rename() {
	s.renames++
	from, to := s.anyClass(), s.pick(s.anyClass(), fmt.Sprint("new", s.renames))
	s.both(func(l *online.Learner) any { return l.Rename(from, to) })
	for _, votes := range s.plain.votes {
		for i := range votes {
			if votes[i].class == from {
				votes[i].class = to
			}
		}
	}
}

func (s *trial) erase() {
	id := s.anyID()
	s.both(func(l *online.Learner) any { return l.Erase(id) })
	delete(s.plain.votes, id)
	delete(s.plain.points, id)
}

// job starts one, or adopts the one that started some steps ago.
func (s *trial) job() {
	if s.running == nil {
		s.running = s.l.Sample()
		return
	}
	snapshot, err := job.Run(s.Context(), s.running)
	if s.running = nil; !errors.Is(err, job.ErrTooFew) {
		check(s, err)
		s.snapshots = append(s.snapshots, snapshot)
		s.adopt(snapshot, false)
	}
}

func (s *trial) adopt(snapshot *summary.Snapshot, force bool) {
	s.both(func(l *online.Learner) any {
		adoption, err := l.Adopt(snapshot, force)
		check(s, err)
		return adoption
	})
}

func (s *trial) rollBack() {
	if len(s.snapshots) > 0 {
		s.adopt(s.snapshots[s.random.IntN(len(s.snapshots))], true)
	}
}

func (s *trial) restart() {
	s.twin.TakeEvents()
	if s.twin = restored(s, s.twin); !bytes.Equal(saved(s, s.l), saved(s, s.twin)) {
		s.Fatal("the restarted twin has another state")
	}
	caps := online.Config{Window: 100 << s.random.IntN(3), MaxLabels: 30 << s.random.IntN(4), MaxNodes: 16 << s.random.IntN(2)}
	s.both(func(l *online.Learner) any { return l.SetCaps(caps) })
}

func (s *trial) compare(step int) {
	var got []string
	teaching, resting := 0, 0
	for point := range s.l.Export("", true) {
		for i, d := range point {
			state := d.State
			_, come := s.plain.points[d.ID]
			switch state {
			case online.StateTeaching:
				teaching++
			case online.StateResting:
				resting++
			}
			// Which of the labels that count can teach is the learner's choice.
			if state == online.StateTeaching || state == online.StateResting || state == online.StateExpired && come && i == len(point)-1 && s.plain.class(d.ID) != "" {
				state = "counts"
			}
			if d.X != nil && !slices.Equal(d.X, valuesOf(d.ID, s.plain.points[d.ID]).Floats) {
				s.Fatalf("step %d: %+v is on the wrong point", step, d)
			}
			given, err := time.Parse(time.RFC3339, d.GivenAt)
			check(s, err)
			got = append(got, fmt.Sprint(d.ID, " ", d.Label, " ", d.Source, " ", given.Unix(), " ", d.Confirmed, " ", state))
		}
	}
	if want := s.plain.export(); !slices.Equal(got, want) {
		only := func(a, b []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) }), "\n")
		}
		s.Fatalf("step %d: the export has\n%s\nand lacks\n%s", step, only(got, want), only(want, got))
	}
	if status := s.l.Status(); status.Labels+status.Resting != teaching+resting {
		s.Fatalf("step %d: %d labels teach and %d rest, but the status has %d and %d", step, teaching, resting, status.Labels, status.Resting)
	}
	labels := s.l.Labels()
	for _, d := range labels {
		confirmed := slices.ContainsFunc(s.plain.votes[d.ID], func(v plainVote) bool { return v.confirmed && v.class == d.Label && !v.lapsed })
		if d.Label != s.plain.class(d.ID) || d.Confirmed != confirmed || len(labels) != teaching {
			s.Fatalf("step %d: %+v teaches, of %+v", step, d, s.plain.votes[d.ID])
		}
	}
}

func TestTheLedgerAgreesWithAPlainOne(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			config := online.Config{Window: 100, MaxLabels: 60, MaxWaiting: 8, MaxNodes: 16}
			if seed%3 == 2 {
				config.Summary, config.Update = online.Buffer, online.Gradient
			}
			s := &trial{
				T: t, random: rand.New(rand.NewPCG(seed, 16)), l: newLearner(t, config), twin: newLearner(t, config), now: time.Unix(1e9, 0),
				plain: plainLedger{map[string][]plainVote{}, map[string]float32{}},
			}
			moves := slices.Concat(slices.Repeat([]func(){s.label}, 12), slices.Repeat([]func(){s.points, s.confirm}, 3),
				[]func(){s.withdraw, s.junk, s.rename, s.erase, s.job, s.job, s.rollBack, s.restart})
			for step := range 300 {
				s.now = s.now.Add(time.Second)
				moves[s.random.IntN(len(moves))]()
				s.noteExpired()
				s.compare(step)
			}
			s.restart()
			if s.l.Settle(); len(s.l.Labels()) > s.l.Config().MaxLabels {
				t.Errorf("%d labels teach", len(s.l.Labels()))
			}
		})
	}
}

func TestAnOfferLastsAWeek(t *testing.T) {
	l, monday := newLearner(t, online.Config{Window: 100}), time.Unix(1e9, 0)
	learn(t, l, pets(1))
	l.Offer([]string{"a50", "a51"}, monday)
	learn(t, l, group("c", 600, 1, 1))
	for days, want := range []bool{7: true, 8: false}[7:] {
		l.Offer([]string{"c599"}, monday.AddDate(0, 0, 7+days))
		if _, kept := restored(t, l).Offered("a50"); kept != want {
			t.Errorf("after %d days it is kept: %v", 7+days, kept)
		}
	}
}

func TestJunkClassesLeaveNoColumns(t *testing.T) {
	l := newLearner(t, online.Config{MaxClasses: 102})
	learn(t, l, group("c", 100, 5, 9))
	for i := range 100 {
		_, err := l.Label(online.Label{ID: fmt.Sprint("c", i), Class: fmt.Sprint("junk", i), Source: "junk"})
		check(t, err)
	}
	learn(t, l, pets(1))
	rebuild(t, l)
	l.Withdraw("junk")
	l = restored(t, l)
	give(t, l, "c0", "ant", online.Applied)
	beforeAndAfterRebuild(t, l, func(t *testing.T) {
		l.Settle()
		if got := slices.Sorted(slices.Values(l.Sample().Classes)); !slices.Equal(got, []string{"ant", "cat", "dog"}) {
			t.Errorf("the columns are %q", got)
		}
		wantClass(t, l, "cat", 1, 1)
		wantClass(t, l, "dog", 9, 1)
		wantClass(t, l, "ant", 5, 9)
	})
}
