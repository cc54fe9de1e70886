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
	bytesPerTerm    = 112
	bytesPerValue   = 112
	bytesPerElement = 3 * 4
	bytesPerRecord  = 256
)

// What it takes earlier, while its words are found and its terms are in two hash tables.
const (
	bytesPerFoundWord = 8
	bytesPerFoundTerm = 224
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
		return errNeverFits(known, limit, "its field values, and titles and headings counted for each chunk")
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

// An account charges to the batch's memory what a step makes, as that grows.
type account struct {
	*batch
	// counting says what that is, in a refusal.
	counting string
	charged  int64
	// refusal is the first failure to charge.
	refusal error
}

// reserve is a core.Document's Reserve.
func (a *account) reserve(bytes int) error { return a.add(int64(max(bytes, 0)) * bytesPerByte) }

func (a *account) add(cost int64) error {
	a.charging.Lock()
	defer a.charging.Unlock()
	return a.charge(cost)
}

// settle puts what the chunked op is known to take in place of what was reserved for it. So
// a chunker that reserves nothing is stopped too, after one document.
func (a *account) settle(o *Op) error {
	known, _ := o.memory(a.target.pins.Space)
	a.charging.Lock()
	defer a.charging.Unlock()
	return a.charge(known - a.charged - fieldsMemory(o.Fields)) // The request's own fields were known before.
}

func (a *account) charge(cost int64) error {
	if a.refusal != nil {
		return a.refusal
	}
	a.charged += cost
	a.known += cost
	switch limit := a.scope.Memory.Size(); {
	case a.known > limit:
		a.refusal = errNeverFits(a.known, limit, a.counting)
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
	var size, sections, chunks int64
	fields := o.Fields
	if o.chunked != nil {
		size, sections, chunks = int64(textSize(o.chunked)), int64(len(o.chunked.Sections)), int64(o.chunked.CountChunks())
		fields = o.chunked.Fields
	} else if u := o.Upsert.Read(); u.Text == nil {
		size, sections, chunks = sizeOf(u.Sections)
	} else { // A chunker may keep little of the text.
		size = int64(len(*u.Text))
		return fieldsMemory(fields), 4*bytesPerRecord + (size/512+1)*2*perChunk + size*(bytesPerByte+bytesPerWord/3)
	}
	known = size*bytesPerByte + (1+sections)*bytesPerRecord + chunks*perChunk + fieldsMemory(fields)
	if o.analysed == nil {
		return known, size * bytesPerWord / 3
	}
	return known + int64(o.analysed.Words())*bytesPerWord + int64(o.analysed.Terms())*bytesPerTerm, 0
}

// sizeOf returns the bytes of the chunks' text, and the numbers of sections and chunks.
func sizeOf(list Sections) (size, sections, chunks int64) {
	for i := range list.Len() {
		for j := range list.ChunkCount(i) {
			text, _, _ := list.Chunk(i, j)
			size, chunks = size+int64(len(text)), chunks+1
		}
	}
	return size, int64(list.Len()), chunks
}

// Memory estimates what a stored source takes to be converted to some pins and committed.
func Memory(source *segment.Source, pins *catalog.Pins) int64 {
	known, guessed := (&Op{prepared: prepared{chunked: source}}).memory(pins.Space)
	return known + guessed
}

// Weight estimates the bytes that a source takes in memory and in a segment.
func Weight(source *segment.Source) int {
	weight := 64 + len(source.ID) + len(source.Title) + len(source.Original)
	for _, section := range source.Sections {
		weight += len(section.Heading) + len(section.Location)
		for _, chunk := range section.Chunks {
			weight += 64 + len(chunk.Text) + 4*len(chunk.Vector)
		}
	}
	return weight
}

// fieldsMemory counts every value as if no other source had it. Each is stored twice, with
// the source and as a key of the index, where it follows its field's name.
func fieldsMemory(fields map[string]any) (size int64) {
	add := func(name string, value any) {
		text, _ := value.(string)
		size += bytesPerValue + int64(len(name)+2*len(text))*bytesPerByte
	}
	for name, value := range fields {
		add(name, value)
		items, _ := value.([]any)
		for _, item := range items {
			add(name, item)
		}
	}
	return size
}

// textSize returns the bytes of a source's text, with titles and headings counted once.
func textSize(source *segment.Source) int {
	size := len(source.ID) + len(source.Title) + len(source.Original)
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
