package segment

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"searchd/internal/testkit/testenv"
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

func TestEveryRegionIsInAKeptSample(t *testing.T) {
	var used [tagCount]bool
	for _, path := range must(filepath.Glob(filepath.Join(testenv.Root(t), "testdata/format*/stored/data/*/*"))) {
		if data := must(os.ReadFile(path)); bytes.HasSuffix(data, []byte(magic)) {
			for tag, region := range must(readTail(data, len(data))).regions {
				used[tag] = used[tag] || region.size > 0
			}
		}
	}
	for tag, found := range used {
		if !found {
			t.Errorf("no sample has region %d: see docs/compatibility.md", tag)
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
