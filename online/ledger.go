package online

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/tidwall/btree"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/fingerprint"
	"github.com/wickml/wick/internal/learn/features"
)

// ledger keeps every source's label of every point, whether or not it teaches the
// model, and the values of the points that may yet be wanted for that.
type ledger struct {
	byID    map[string]*account
	inOrder *btree.BTreeG[*account] // of id
	uses    map[name]int            // votes for each class
	keys    *sieve                  // has the id of every account, and of every point that has been offered
	joined  int                     // accounts that are

	waiting queue[int] // ids whose points have not come, each with the count of points when its label did
	expired int

	resting shelf // points whose labels count, and do not teach
	offered shelf // unlabelled points that someone is about to label

	erased queue[fingerprint.Print] // short prints, by the hash of their ids
}

const (
	restingRoom = 256 << 20
	offeredRoom = 128 << 20
	// offerLasts is how long an offered point stays labellable.
	offerLasts = 7 * 24 * time.Hour
)

func newLedger() ledger {
	return ledger{
		byID: make(map[string]*account), uses: make(map[name]int), resting: shelf{room: restingRoom}, offered: shelf{room: offeredRoom},
		keys: new(sieve), inOrder: btree.NewBTreeGOptions(func(a, b *account) bool { return a.id < b.id }, btree.Options{NoLocks: true}),
	}
}

// open returns the id's account, which is new if need be.
func (g *ledger) open(id string) *account {
	a := g.byID[id]
	if a == nil {
		a = &account{id: strings.Clone(id)}
		g.add(a)
	}
	return a
}

func (g *ledger) add(a *account) {
	g.byID[a.id] = a
	g.keys.add(a.id)
	g.inOrder.Set(a)
	g.joined += countIf(a.joined)
	for _, v := range a.votes {
		g.uses[v.class]++
	}
}

// join notes whether the label that counts in an account has met its point.
func (g *ledger) join(a *account, joined bool) {
	g.joined += countIf(joined) - countIf(a.joined)
	a.joined = joined
}

// each calls f on the accounts in order of id. f must not open or close any.
func (g *ledger) each(f func(*account)) {
	g.inOrder.Scan(func(a *account) bool {
		f(a)
		return true
	})
}

// check says why a label cannot be entered, and changes nothing. If the label only repeats
// what its file has said before, check returns its outcome.
func (g *ledger) check(in *Label, mostAccounts int) (Outcome, error) {
	a := g.byID[in.ID]
	if err := a.checkCondition(in.If); err != nil || in.Class == "" {
		return "", err
	}
	switch {
	case len(in.Class) > MaxLabelLength:
		return "", tooLong("label", in.Class, MaxLabelLength)
	case len(in.Source) > MaxLabelLength:
		return "", tooLong("source", in.Source, MaxLabelLength)
	case a == nil && len(g.byID) >= mostAccounts:
		return "", fmt.Errorf("the labels of %d points are kept, which is the limit; raise max-kept", len(g.byID))
	case a == nil:
		return "", nil
	}
	own := a.voteOf(unique.Make(in.Source))
	if own < 0 && len(a.votes) >= mostVotes {
		return "", fmt.Errorf("the point has labels from %d sources, which is the limit", mostVotes)
	}
	stands := a.class() == in.Class
	// A label with a time of its own cannot undo a later one, and one that never reached its point has nothing to undo.
	if !in.Via.once() || !in.Time.IsZero() || own >= 0 && a.votes[own].lapsed || stands && a.stranded {
		return "", nil
	}
	switch same, other := a.hasFiled(newFiling(in)); {
	case same && stands:
		return Unchanged, nil
	case same:
		return Overruled, nil
	case other && !stands:
		return "", fmt.Errorf("another file gave the label %q, and it has been changed since; pass --again if this one is to change it back", in.Class)
	}
	return "", nil
}

// checkCondition refuses a change whose sender saw another label. There may be no account.
func (a *account) checkCondition(seen *string) error {
	switch i := a.counting(); {
	case seen == nil || *seen == a.class():
		return nil
	case i < 0:
		return fmt.Errorf("%w: the point has no label now", ErrChanged)
	default:
		return fmt.Errorf("%w: the label is now %q, from %s", ErrChanged, a.class(), cmp.Or(a.votes[i].source.Value(), "no named source"))
	}
}

// enter records a checked label in the place of its source's last. A label with a time of its
// own goes by that, one that is the oldest goes first, and any other last.
func (g *ledger) enter(in *Label, oldest bool) *account {
	a := g.open(in.ID)
	if in.Via != nil && in.Via.File != "" && in.Time.IsZero() {
		a.file(newFiling(in))
	}
	v := vote{source: unique.Make(in.Source), class: unique.Make(in.Class), time: in.Via.time(), confirmed: in.Confirmed}
	dated := !in.Time.IsZero()
	switch n := len(a.votes); {
	case dated:
		v.time = unixTime(in.Time)
	case n > 0 && oldest:
		v.time = a.votes[0].time
	case n > 0:
		v.time = max(v.time, a.votes[n-1].time)
	}
	if i := a.voteOf(v.source); i >= 0 {
		old := &a.votes[i]
		if old.class == v.class && !old.lapsed {
			old.confirmed = old.confirmed || v.confirmed
			v.confirmed = old.confirmed
		}
		repeats := old.class == v.class && (dated && old.time == v.time || !dated && i == a.counting())
		if !old.lapsed && (oldest || old.time > v.time || repeats) {
			return a
		}
		g.strike(a, i)
	}
	place := len(a.votes)
	for place > 0 && (oldest && !dated || a.votes[place-1].time > v.time) {
		place--
	}
	a.votes = slices.Insert(a.votes, place, v)
	g.uses[v.class]++
	return a
}

func (g *ledger) strike(a *account, place int) {
	class := a.votes[place].class
	if g.uses[class]--; g.uses[class] == 0 {
		delete(g.uses, class)
	}
	a.votes = slices.Delete(a.votes, place, place+1)
}

// retract removes a source's label or, if none is named, all of them.
func (g *ledger) retract(a *account, source string) {
	for i, v := range slices.Backward(a.votes) {
		if source == "" || v.source.Value() == source {
			g.strike(a, i)
		}
	}
}

// withdraw removes all of a source's labels, and returns their accounts in order of id.
func (g *ledger) withdraw(source string) (changed []*account) {
	from := unique.Make(source)
	g.each(func(a *account) {
		if i := a.voteOf(from); i >= 0 {
			g.strike(a, i)
			changed = append(changed, a)
		}
	})
	return changed
}

// confirm marks, or unmarks, the votes for the label that counts.
func (a *account) confirm(confirmed bool) {
	for i := range a.votes {
		if v := &a.votes[i]; a.agrees(v) {
			v.confirmed = confirmed
		}
	}
}

// hasClass reports whether any label, counting or not, is of the class.
func (g *ledger) hasClass(class string) bool { return g.uses[unique.Make(class)] > 0 }

func (g *ledger) rename(from, to string) {
	old, next := unique.Make(from), unique.Make(to)
	g.each(func(a *account) {
		for i := range a.votes {
			if a.votes[i].class == old {
				a.votes[i].class = next
				g.uses[next]++
			}
		}
	})
	delete(g.uses, old)
}

// release lets go of what an account needed while it had a label, and of the account if it is empty.
func (g *ledger) release(a *account) {
	g.waiting.take(a.id)
	g.resting.take(a.id)
	g.join(a, false)
	if a.stranded = false; len(a.votes)+len(a.filed) == 0 {
		delete(g.byID, a.id)
		g.inOrder.Delete(a)
	}
}

// erase forgets an id, and reports whether it was there.
func (g *ledger) erase(id string) bool {
	a := g.byID[id]
	if a != nil {
		g.retract(a, "")
		a.filed = nil
		g.release(a)
	}
	return g.offered.take(id) != nil || a != nil
}

// expire ends the wait of the labels that came before the given count of points, or have no room.
func (g *ledger) expire(before, room int) (events []Event) {
	for w := &g.waiting; w.first != nil && (w.len() > room || w.first.value < before); g.expired++ {
		a := g.byID[w.first.id]
		for i := range a.votes {
			a.votes[i].lapsed = true
		}
		w.take(a.id)
		events = append(events, Event{Kind: LabelExpired, ID: a.id})
	}
	return events
}

// offer keeps a point labellable for a week from the given time.
func (g *ledger) offer(id string, p keptPoint, now int64) {
	g.offered.dropBefore(now - int64(offerLasts))
	p.since = now
	g.offered.put(id, p)
	g.keys.add(id)
}

// shelved returns the id's point from either shelf, or nil.
func (g *ledger) shelved(id string) *keptPoint {
	return cmp.Or(g.resting.points.get(id), g.offered.points.get(id))
}

// waitingOnly returns a ledger with only the labels that have had no point.
func (g *ledger) waitingOnly() ledger {
	next := newLedger()
	g.each(func(a *account) {
		if a.print == 0 {
			next.add(a)
		}
	})
	for id := range g.waiting.all() {
		next.waiting.put(id, 0)
	}
	return next
}

func (g *ledger) code(c *codec.Coder, layout features.Layout, classes int) {
	accounts := g.inOrder.Items()
	codec.Slice(c, &accounts, func(p **account, c *codec.Coder) {
		if *p == nil {
			*p = new(account)
		}
		(*p).code(c)
		if c.Check(!c.Reading() || g.byID[(*p).id] == nil, "an id has two accounts"); c.Reading() {
			g.add(*p)
		}
	})
	c.Count(&g.expired)
	g.waiting.code(c, func(since *int, c *codec.Coder) { c.Count(since) })
	g.resting.code(c, layout, classes)
	if g.offered.code(c, layout, classes); c.Reading() {
		for id := range g.offered.points.all() {
			g.keys.add(id)
		}
	}
	g.erased.code(c, func(p *fingerprint.Print, c *codec.Coder) { codec.Int(c, p) })
}

// backs reports whether each label that waits, rests or is among the given ones counts in the ledger.
func (g *ledger) backs(labels []*label, classes *classTable) bool {
	for id := range g.waiting.all() {
		if g.byID[id].counting() < 0 {
			return false
		}
	}
	for id := range g.resting.points.all() {
		if g.byID[id].counting() < 0 {
			return false
		}
	}
	return !slices.ContainsFunc(labels, func(k *label) bool {
		return g.byID[k.id] == nil || !g.byID[k.id].joined || g.byID[k.id].class() != classes.name(k.Class) || classes.name(k.Class) == ""
	})
}
