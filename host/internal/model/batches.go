package model

import (
	"cmp"
	"context"
	"encoding/binary"
	"strings"

	"golang.org/x/sync/errgroup"
)

const maxBatchTexts = 256

// InBatches cuts texts into batches of about so many bytes, and runs those on all cores.
func (m *Model) InBatches(ctx context.Context, texts []string, bytes int, run func(ctx context.Context, from, to int) error) error {
	if len(texts) == 1 && ctx.Err() == nil { // A query is spared the waking of another thread.
		return run(ctx, 0, 1)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(m.Bulk.Shared)
	for next := 0; next < len(texts) && groupCtx.Err() == nil; {
		from, to := next, next+batchSize(texts[next:], bytes)
		group.Go(func() error { return run(groupCtx, from, to) })
		next = to
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// batchSize is how many texts fit in limit bytes, and at least one.
func batchSize(texts []string, limit int) int {
	texts = texts[:min(len(texts), maxBatchTexts)]
	for i, text := range texts {
		limit -= len(text)
		if limit < 0 {
			return max(i, 1)
		}
	}
	return len(texts)
}

// Frame returns the input for some texts, in which each follows its length.
func Frame(texts []string) string {
	var b strings.Builder
	for _, text := range texts {
		text = strings.ToValidUTF8(text, "\ufffd")
		var size [4]byte
		binary.LittleEndian.PutUint32(size[:], uint32(len(text)))
		b.Grow(len(size) + len(text))
		b.Write(size[:])
		b.WriteString(text)
	}
	return b.String()
}
