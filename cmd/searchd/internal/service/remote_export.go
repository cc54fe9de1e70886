package service

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func (r *remote) Export(ctx context.Context, scope string) iter.Seq2[core.Upsert, error] {
	return func(yield func(core.Upsert, error) bool) {
		if err := r.export(ctx, scope, func(u core.Upsert) bool { return yield(u, nil) }); err != nil {
			yield(core.Upsert{}, err)
		}
	}
}

func (r *remote) export(ctx context.Context, scope string, each func(core.Upsert) bool) error {
	c := call{"GET", scope, "/export", nil, false}
	resp, err := r.send(ctx, c)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || resp.Header.Get("Content-Type") != wire.LinesType {
		return r.receive(ctx, c, resp, nil)
	}
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(make([]byte, 64<<10), maxAnswer)
	for lines.Scan() {
		u, err := wire.DecodeUpsert(lines.Bytes())
		if err != nil {
			if e := wire.DecodeError(lines.Bytes()); e != nil {
				return e
			}
			return r.lost(ctx, c, cmp.Or(lines.Err(), errors.New("a line of the export is not a source")))
		}
		if !each(u) {
			return nil
		}
	}
	if err := lines.Err(); err != nil {
		return r.lost(ctx, c, err)
	}
	return nil
}
