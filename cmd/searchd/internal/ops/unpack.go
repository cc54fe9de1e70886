package ops

import (
	"context"

	"searchd/cmd/searchd/internal/format"
)

// unpacking bounds the files being unpacked. A few kilobytes may stand for a whole
// document, whose size is known, and can be counted, only once it has been read.
var unpacking = make(chan struct{}, 2)

// awaitUnpacking waits for a file's turn to be read, if it needs one.
func awaitUnpacking(ctx context.Context, name string, body []byte) (done func(), _ error) {
	if !format.Packed(name, body) {
		return func() {}, nil
	}
	select {
	case unpacking <- struct{}{}:
		return func() { <-unpacking }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
