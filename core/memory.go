package core

import (
	"context"
	"errors"
	"time"

	"searchd/core/internal/prepare"
	"searchd/core/internal/registry"
	"searchd/internal/budget"
)

// DefaultWriteMemory is what a zero Options.WriteMemory stands for.
const DefaultWriteMemory = 768 << 20

// memoryPatience is how long a write waits for memory before it is ErrBusy.
const memoryPatience = 30 * time.Second

// What a write takes at its peak, while its segment is built in a growing buffer.
const (
	bytesPerByte    = 3
	bytesPerWord    = 16
	bytesPerElement = 3 * 4
	bytesPerRecord  = 256
)

// errOutgrown says that a batch needs more memory than it has or can get at once.
var errOutgrown = errors.New("the batch has outgrown its memory")

// prepare does the costly work within the batch's lease. What a batch takes is
// only known as it is cut and analysed. If the lease cannot grow to match, the
// work is thrown away and done again once there is room, because two batches
// that waited with their work in hand could wait for each other.
func (b *batch) prepare(ctx context.Context, open *registry.Scope) error {
	for {
		err := b.cutAndAnalyse(ctx)
		if err == nil {
			return b.embed(ctx, open)
		}
		if !errors.Is(err, errOutgrown) {
			return err
		}
		for _, o := range b.ops {
			o.prepared = prepared{}
		}
		if err := b.lease.Wait(ctx, b.needs); errors.Is(err, budget.ErrBusy) {
			return errorf(ErrBusy, "other writes have all of write_memory, and nothing was written: try again shortly, or raise the setting")
		} else if err != nil {
			return err
		}
	}
}

func (b *batch) cutAndAnalyse(ctx context.Context) error {
	for _, step := range []func() error{func() error { return b.chunk(ctx) }, b.analyse} {
		if err := b.reserve(); err != nil {
			return err
		}
		if err := step(); err != nil {
			return err
		}
	}
	return b.reserve()
}

// reserve makes the lease cover the ops as they now are. A batch is refused for
// what it is known to take, and never for a guess.
func (b *batch) reserve() error {
	var known, guessed int64
	dimensions := 0
	if space := b.basis.pins.Space; space != nil {
		dimensions = space.Dimensions
	}
	for _, o := range b.ops {
		if o.written {
			k, g := o.memory(dimensions)
			known, guessed = known+k, guessed+g
		}
	}
	limit := b.scope.engine.memory.Size()
	if known > limit {
		return errorf(ErrInvalid, "the request takes at least %d MiB to index, with titles and headings counted for each chunk, and write_memory allows %d MiB: split it, or raise the setting", known>>20+1, limit>>20)
	}
	if b.needs = min(known+guessed, limit); !b.lease.Grow(b.needs) {
		return errOutgrown
	}
	return nil
}

// memory returns what an upsert is known to take, and a guess at the rest. The
// guess is generous, so that the lease seldom has to grow.
func (o *op) memory(dimensions int) (known, guessed int64) {
	perChunk := int64(bytesPerRecord + bytesPerElement*dimensions)
	var size, chunks int64
	if o.cut == nil {
		if o.upsert.Text != nil {
			size = int64(len(*o.upsert.Text))
			chunks = size/512 + 1
		}
		for _, s := range o.upsert.Sections {
			chunks += int64(len(s.Chunks))
			for _, c := range s.Chunks {
				size += int64(len(c.Text))
			}
		}
		return 0, 4*bytesPerRecord + chunks*2*perChunk + size*(bytesPerByte+bytesPerWord/3)
	}
	size = int64(prepare.TextSize(o.cut))
	known = size*bytesPerByte + int64(1+len(o.cut.Sections))*bytesPerRecord + int64(o.chunks)*perChunk
	if o.analysed == nil {
		return known, size * bytesPerWord / 5
	}
	return known + int64(o.analysed.Words())*bytesPerWord, 0
}
