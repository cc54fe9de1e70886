package core

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// allocated returns the bytes that work allocates. No test may run beside it.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// withWords returns a source of so many chunks, each with 4,000 words of seven letters.
func withWords(chunks int, word func(i int) int) Upsert {
	section := Section{ID: "s"}
	for c := range chunks {
		var text strings.Builder
		for i := range 4000 {
			fmt.Fprintf(&text, "%07d ", word(4000*c+i))
		}
		section.Chunks = append(section.Chunks, Chunk{Text: text.String()})
	}
	return Upsert{Source: "a", Revision: "r", Sections: []Section{section}}
}

func TestAWriteIsRefusedBeforeItOutgrowsTheMemory(t *testing.T) {
	const memory = 16 << 20
	var tinyChunks, manyValues []Upsert
	chunks, values := make([]Chunk, 1000), make([]any, 256)
	for i := range values {
		values[i] = int64(i)
	}
	for i := range 2000 {
		tinyChunks = append(tinyChunks, Upsert{Source: fmt.Sprint(i), Revision: "r", Sections: []Section{{ID: "s", Chunks: chunks}}})
		manyValues = append(manyValues, Upsert{Source: fmt.Sprint(i), Revision: "r", Fields: Fields{"a": values, "b": values, "c": values}, Sections: []Section{}})
	}
	for name, sources := range map[string][]Upsert{
		"tiny chunks":    tinyChunks,
		"field values":   manyValues,
		"distinct words": {withWords(80, func(i int) int { return i })},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, tempStore(t), Options{WriteMemory: memory})
			batch := Batch{Ops: puts(sources...)}
			var err error
			took := allocated(func() { _, err = r.Batch(r.ctx, batch) })
			r.equal(strings.Contains(r.refused(err, ErrInvalid).Message, "write_memory allows 16 MiB"), true)
			if took > 2*memory { // Tables that double leave as much garbage as they hold.
				t.Errorf("it allocated %d MiB", took>>20)
			}
		})
	}
}

func TestAsManyWordsFitIfTheyRepeat(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{WriteMemory: 16 << 20})
	r.put(withWords(80, func(i int) int { return i % 1000 }))
}
