package client

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// readStream gives sink each line of an answer as it arrives. A server that fails
// midway sends its error as the last line.
func (c *client) readStream(ctx context.Context, body io.Reader, sink ops.Sink) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 64<<10), maxAnswer)
	for lines.Scan() {
		source, err := wire.Decode[core.Upsert](lines.Bytes())
		if err != nil {
			if e := wire.DecodeError(lines.Bytes()); e != nil {
				return e
			}
			return c.connectionFailure(ctx, false, cmp.Or(lines.Err(), errors.New("a line of the export is not a source")))
		}
		if !sink(source) {
			return nil
		}
	}
	if err := lines.Err(); err != nil {
		return c.connectionFailure(ctx, false, err)
	}
	return nil
}
