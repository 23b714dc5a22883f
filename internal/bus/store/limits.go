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
	// fullBudget is the most room that a model can use.
	fullBudget = 4 * defaultInputBytes
	// leastBudget is what a new one reserves.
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
	replicas      int
	input, output size
	objects       int64 // 0 unless the account requires a size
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

func largestStream(limits jetstream.AccountLimits) int64 {
	if limits.StoreMaxStreamBytes > 0 {
		return max(limits.StoreMaxStreamBytes, MinBytes)
	}
	return fullBudget
}

// fit chooses a layout with so many copies, within the account's limits. A size that is given is reserved whole.
func (s *Store) fit(ctx context.Context, account *jetstream.AccountInfo, replicas int, opt Options) (layout, error) {
	limits, _ := limitsFor(account, replicas)
	largest := largestStream(limits)
	sized := func(given, usual int64) size {
		return size{cmp.Or(given, MinBytes), cmp.Or(given, min(usual, largest))}
	}
	l := layout{replicas: replicas, input: sized(opt.InputBytes, defaultInputBytes), output: sized(opt.OutputBytes, defaultOutputBytes)}
	if !limits.MaxBytesRequired {
		return l, nil
	}
	room, err := s.room(ctx, account, replicas, fullBudget, leastBudget)
	l.objects = min(largest, max(min(room/2, room*7/8-l.input.reserved-l.output.reserved), MinBytes/4))
	return l, err
}
