package core_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"searchd/core"
	"searchd/core/storage/dir"
)

func Example() {
	ctx := context.Background()
	path, err := os.MkdirTemp("", "searchd-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(path)

	store, err := dir.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine, err := core.Open(ctx, store, core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	garden, err := engine.Scope("garden")
	if err != nil {
		log.Fatal(err)
	}

	_, err = garden.Upsert(ctx, core.Upsert{
		Source: "roses.md",
		Title:  "Roses",
		Sections: []core.Section{
			{ID: "water", Heading: "Watering", Chunks: []core.Chunk{{Text: "Soak the roots once a week."}}},
			{ID: "prune", Heading: "Pruning", Chunks: []core.Chunk{{Text: "Cut above a bud in late winter."}}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	answer, err := garden.Search(ctx, core.Query{Q: "when to prune"})
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range answer.Results {
		fmt.Printf("%s#%s: %s\n", hit.Source, hit.Section, hit.Snippet)
	}
	// Output: roses.md#prune: Cut above a bud in late winter.
}
