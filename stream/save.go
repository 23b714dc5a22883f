package stream

import (
	"context"
	"fmt"
	"io"
)

// SavePart answers save with the next part of a model's file.
type SavePart struct {
	Next   string `json:"next,omitempty"` // the After that gets the next part; empty on the last
	Offset int64  `json:"offset"`
	Data   []byte `json:"data"`
	Saved
}

// Saved says what a model's file holds.
type Saved struct {
	Points uint64 `json:"points"`
	Labels int    `json:"labels"`
	Seq    uint64 `json:"seq"` // the last input message in it
	Lag    uint64 `json:"lag"` // messages that were stored before the request, and are not in it
}

// Save writes the whole model to w, in the form that package modelfile reads, while the model
// goes on learning. It first waits up to 20 seconds for the input that is stored to be learned.
func (c *Client) Save(ctx context.Context, w io.Writer) (Saved, error) {
	for request, size := (Request{}), int64(0); ; {
		part, err := ask[SavePart](ctx, c, TopicSave, request.encode())
		if err != nil {
			return Saved{}, err
		}
		if part.Offset != size {
			return Saved{}, fmt.Errorf("%s: the part at byte %d came in place of that at %d", TopicSave, part.Offset, size)
		}
		if _, err := w.Write(part.Data); err != nil || part.Next == "" {
			return part.Saved, err
		}
		request.After, size = part.Next, size+int64(len(part.Data))
	}
}
