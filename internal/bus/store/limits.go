package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Codes of the JetStream API.
const (
	codeNoPeers         jetstream.ErrorCode = 10005
	codeNoResources     jetstream.ErrorCode = 10023
	codeMaxConsumers    jetstream.ErrorCode = 10026
	codeMaxStreams      jetstream.ErrorCode = 10027
	codeStorageExceeded jetstream.ErrorCode = 10047
	codeInvalidConfig   jetstream.ErrorCode = 10052
	codeNotClustered    jetstream.ErrorCode = 10074
	codeNoTier          jetstream.ErrorCode = 10120
	codeStreamTooLarge  jetstream.ErrorCode = 10122
)

const (
	// fullBudget is the room in which both logs have their default sizes, and
	// leastBudget that in which they have their smallest.
	fullBudget  = 4 * defaultInputBytes
	leastBudget = 2*MinBytes + 2*smallBytes

	// smallBytes is the size of the lease's bucket and of the workers' queue.
	smallBytes = 64 << 10

	// safeClusterLevel is the API level of nats-server 2.12. Before it, a replicated
	// stream that is full remembers the id of a message that it refuses, and then
	// takes the retry for a duplicate.
	safeClusterLevel = 2
)

// ErrRefused means that the server's limits or settings forbid what a model needs.
// Only a server that is still starting may change its mind.
var ErrRefused = errors.New("the server refuses")

// explain turns an error that retrying will not mend into an [ErrRefused] that names the limit.
func explain(err error) error {
	api, isAPI := errors.AsType[*jetstream.APIError](err)
	var cause string
	switch {
	case errors.Is(err, ErrRefused):
		return err
	case errors.Is(err, nats.ErrNoResponders), hasCode(err, jetstream.JSErrCodeJetStreamNotEnabled, jetstream.JSErrCodeJetStreamNotEnabledForAccount):
		cause = "JetStream is not enabled for this server or account, or is in another domain (see --js-domain)"
	case hasCode(err, codeMaxStreams):
		cause = "max_streams is too low: a model needs 4 streams, and its workers one more"
	case hasCode(err, codeMaxConsumers):
		cause = "max_consumers is too low: each learner and replica needs one on each stream"
	case hasCode(err, codeStreamTooLarge):
		cause = fmt.Sprintf("disk_max_stream_bytes is too low for the size asked, or for the least of %d MiB", MinBytes>>20)
	case outOfRoom(err):
		cause = fmt.Sprintf("max_file or max_file_store leaves too little storage for the sizes asked, or for the least of %d MiB a copy", leastBudget>>20)
	case hasCode(err, codeNoPeers, codeNotClustered, codeNoTier):
		cause = "there are too few servers, or the account has no tier, for that many copies (see --replicas)"
	case hasCode(err, codeInvalidConfig), isAPI && api.Code == 400:
		cause = "it does not allow this"
	default:
		return err
	}
	return fmt.Errorf("%w: %s: %w", ErrRefused, cause, err)
}

func outOfRoom(err error) bool {
	return hasCode(err, codeStorageExceeded, codeNoResources) || hasCode(err, codeNoPeers) && strings.Contains(err.Error(), "insufficient storage")
}

// layout is the shape of a model's new streams.
type layout struct {
	replicas               int
	input, output, objects int64 // the objects get a size only where one is required
}

// limitsFor returns the account's limits on streams with so many copies, and the
// room that each copy has left in them.
func limitsFor(account *jetstream.AccountInfo, replicas int) (limits jetstream.AccountLimits, room int64) {
	tier, copies := account.Tier, int64(replicas)
	if own, ok := account.Tiers[fmt.Sprint("R", replicas)]; ok {
		tier, copies = own, 1
	}
	if tier.Limits.MaxStore <= 0 {
		return tier.Limits, 2 * fullBudget
	}
	return tier.Limits, (tier.Limits.MaxStore - max(int64(tier.Store), int64(tier.ReservedStore)*copies)) / copies
}

// fit chooses a layout within the limits. The account's are published, but the
// servers' own show only in refusals, so it reserves the room with a trial stream.
// A quarter of the room goes to the input, an eighth to the output, and half is
// left for checkpoints.
func (s *Store) fit(ctx context.Context, account *jetstream.AccountInfo, opt Options) (layout, error) {
	trial := jetstream.StreamConfig{Name: "WICK_" + string(s.Model) + "_TRIAL", Replicas: cmp.Or(opt.Replicas, 3)}
	remove := func() error {
		if err := s.js.DeleteStream(ctx, trial.Name); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		return nil
	}
	if err := remove(); err != nil { // one that a crash left
		return layout{}, err
	}
	for ceiling := int64(fullBudget); ; {
		limits, room := limitsFor(account, trial.Replicas)
		budget, largest := max(min(ceiling, room), leastBudget), int64(fullBudget)
		if limits.StoreMaxStreamBytes > 0 {
			largest = max(limits.StoreMaxStreamBytes, MinBytes)
		}
		trial.MaxBytes = min(budget, largest)
		switch _, err := s.js.CreateStream(ctx, trial); {
		case hasCode(err, codeNotClustered, codeNoTier) && opt.Replicas == 0 && trial.Replicas > 1:
			trial.Replicas = 1
		case outOfRoom(err) && budget > leastBudget:
			ceiling = budget / 2
		case err != nil:
			return layout{}, err
		default:
			l := layout{
				replicas: trial.Replicas,
				input:    cmp.Or(opt.InputBytes, max(min(budget/4, largest), MinBytes)),
				output:   cmp.Or(opt.OutputBytes, max(min(budget/8, largest, defaultOutputBytes), MinBytes)),
			}
			if limits.MaxBytesRequired {
				l.objects = min(largest, max(budget*7/8-l.input-l.output, MinBytes/4))
			}
			return l, remove()
		}
	}
}
