package write

import (
	"context"
	"errors"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/segment"
	"searchd/internal/budget"
)

// MemoryWait is how long a write waits for memory before it fails with ErrBusy.
const MemoryWait = 30 * time.Second

// What a write takes at its peak, while its segment is built in a growing buffer.
const (
	bytesPerByte    = 3
	bytesPerWord    = 16
	bytesPerElement = 3 * 4
	bytesPerRecord  = 256
)

// errOutgrown says that a batch needs more memory than it has or can get at once.
var errOutgrown = errors.New("the batch has outgrown its memory")

// reserveMemory makes the lease cover the ops as they now are. What they take is only known
// as they are chunked and analysed, and a batch is never refused for a guess.
func (b *batch) reserveMemory() error {
	var known, guessed int64
	for _, o := range b.ops {
		if o.needsChunks {
			k, g := o.memory(b.target.pins.Space)
			known, guessed = known+k, guessed+g
		}
	}
	limit := b.scope.Memory.Size()
	if known > limit {
		return errNeverFits(known, limit, "titles and headings counted for each chunk")
	}
	b.known, b.needs = known, min(known+guessed, limit)
	if !b.lease.Grow(b.needs) {
		return errOutgrown
	}
	return nil
}

func errNeverFits(known, limit int64, counting string) error {
	return fault.Errorf(fault.ErrInvalid, "the request takes at least %d MiB to index, with %s, and write_memory allows %d MiB: split it, or raise the setting", known>>20+1, counting, limit>>20)
}

// An outputAccount charges what a chunker makes of one op to the batch's memory.
type outputAccount struct {
	*batch
	charged int64
	// refusal is the first failure to charge.
	refusal error
}

// reserve is a core.Document's Reserve.
func (a *outputAccount) reserve(bytes int) error {
	a.charging.Lock()
	defer a.charging.Unlock()
	return a.charge(int64(max(bytes, 0)) * bytesPerByte)
}

// settle puts what the chunked op is known to take in place of what was reserved for it. So
// a chunker that reserves nothing is stopped too, after one document.
func (a *outputAccount) settle(o *Op) error {
	known, _ := o.memory(a.target.pins.Space)
	a.charging.Lock()
	defer a.charging.Unlock()
	return a.charge(known - a.charged)
}

func (a *outputAccount) charge(cost int64) error {
	if a.refusal != nil {
		return a.refusal
	}
	a.charged += cost
	a.known += cost
	switch limit := a.scope.Memory.Size(); {
	case a.known > limit:
		a.refusal = errNeverFits(a.known, limit, "what its chunker has made so far")
	case !a.lease.Grow(a.known):
		// Asking for double keeps the number of fresh starts small.
		a.needs, a.refusal = min(max(a.needs, 2*a.known), limit), errOutgrown
	}
	return a.refusal
}

// waitForMemory first throws away the work done so far, because two batches that waited
// with their work in hand could wait for each other.
func (b *batch) waitForMemory(ctx context.Context) error {
	for _, o := range b.ops {
		o.prepared = prepared{}
	}
	err := b.lease.Wait(ctx, b.needs)
	if errors.Is(err, budget.ErrBusy) {
		return fault.Errorf(fault.ErrBusy, "other writes have all of write_memory, and nothing was written: try again shortly, or raise the setting")
	}
	return err
}

// memory returns what an upsert is known to take, and a guess at the rest. The guess is
// generous, so that the lease seldom has to grow.
func (o *Op) memory(space *catalog.Space) (known, guessed int64) {
	perChunk := int64(bytesPerRecord)
	if space != nil {
		perChunk += int64(bytesPerElement * space.Dimensions)
	}
	if o.chunked == nil {
		size, chunks := o.Upsert.Read().size()
		return 0, 4*bytesPerRecord + chunks*2*perChunk + size*(bytesPerByte+bytesPerWord/3)
	}
	size := int64(textSize(o.chunked))
	known = size*bytesPerByte + int64(1+len(o.chunked.Sections))*bytesPerRecord + int64(o.chunked.CountChunks())*perChunk
	if o.chunker != nil { // Fields that came with the request are bounded by its size.
		known += fieldsSize(o.chunked.Fields) * bytesPerByte
	}
	if o.analysed == nil {
		return known, size * bytesPerWord / 5
	}
	return known + int64(o.analysed.Words())*bytesPerWord, 0
}

// size returns the bytes of an upsert's text, and about how many chunks it has.
func (u Upsert) size() (size, chunks int64) {
	if u.Text != nil {
		return int64(len(*u.Text)), int64(len(*u.Text))/512 + 1
	}
	for i := range u.Sections.Len() {
		for j := range u.Sections.ChunkCount(i) {
			text, _, _ := u.Sections.Chunk(i, j)
			size, chunks = size+int64(len(text)), chunks+1
		}
	}
	return size, chunks
}

// Memory estimates what a stored source takes to be converted to some pins and committed.
func Memory(source *segment.Source, pins *catalog.Pins) int64 {
	known, guessed := (&Op{prepared: prepared{chunked: source}}).memory(pins.Space)
	return known + guessed
}

// Weight estimates the bytes that a source takes in memory and in a segment.
func Weight(source *segment.Source) int {
	weight := 64 + len(source.ID) + len(source.Title)
	for _, section := range source.Sections {
		weight += len(section.Heading) + len(section.Location)
		for _, chunk := range section.Chunks {
			weight += 64 + len(chunk.Text) + 4*len(chunk.Vector)
		}
	}
	return weight
}

// fieldsSize estimates the bytes that fields take in memory.
func fieldsSize(fields map[string]any) (size int64) {
	const bytesPerValue = 16
	add := func(value any) {
		text, _ := value.(string)
		size += bytesPerValue + int64(len(text))
	}
	for key, value := range fields {
		size += int64(len(key))
		add(value)
		items, _ := value.([]any)
		for _, item := range items {
			add(item)
		}
	}
	return size
}

// textSize returns the bytes of a source's text, with titles and headings counted once.
func textSize(source *segment.Source) int {
	size := len(source.ID) + len(source.Title)
	for _, section := range source.Sections {
		size += len(section.ID) + len(section.Heading) + len(section.Location)
		for _, line := range section.Context {
			size += len(line)
		}
		for _, chunk := range section.Chunks {
			size += len(chunk.Text)
		}
	}
	return size
}
