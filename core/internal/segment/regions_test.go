package segment

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestEveryTagHasOneRowInTheTable(t *testing.T) {
	rows := map[tag]int{}
	for _, r := range &regions {
		if r.write != nil {
			rows[r.tag]++
		}
	}
	for tag := range tagCount {
		if rows[tag] != 1 {
			t.Errorf("tag %d has %d rows that can write it", tag, rows[tag])
		}
	}
}

func TestValuesGivesAllThatWasSent(t *testing.T) {
	sources := randomSources(rand.New(rand.NewPCG(9, 9)), "doc", 100, 2)
	type key struct {
		kind   string
		source int
		text   string
	}
	seen := map[key]bool{}
	must(FromBytes(encode(t, sources, 2))).Values(func(v Value) { seen[key{v.Kind, v.Source, string(v.Bytes)}] = true })
	want := func(kind string, source int, texts ...string) {
		for _, text := range texts {
			if text != "" && !seen[key{kind, source, text}] {
				t.Errorf("source %d lacks the %s %q", source, kind, text)
			}
		}
	}
	for i, source := range sources {
		want("id", i, source.ID)
		want("revision", i, source.Revision)
		want("text", i, source.Title)
		for _, owner := range []int{i, NoSource} {
			want("at", owner, source.At)
			want("chunker", owner, source.Chunker)
		}
		for name, value := range source.Fields {
			want("field", i, name, fmt.Sprint(value))
			want("field", NoSource, name)
		}
		for _, section := range source.Sections {
			want("id", i, section.ID)
			want("at", i, section.At)
			want("location", i, string(section.Location))
			want("text", i, append(section.Context, section.Heading)...)
			for _, chunk := range section.Chunks {
				want("text", i, chunk.Text)
				want("hash", i, string(chunk.Hash[:]))
			}
		}
	}
}
