// Package shop makes a catalogue of products, and the searches that its customers would send.
// The same corpus gives the same bytes.
package shop

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/work"
)

// recipe must change whenever the same corpus would give other records.
const recipe = "products 1"

const (
	fullSize = 1_000_000
	// A category has this many words, and brands, that it prefers.
	ownWords, ownBrands = 400, 60
)

var colors = strings.Fields("black white blue gray red silver green pink brown gold beige purple yellow orange navy teal")

// A Record is a product: a title, a description and five fields.
type Record struct {
	// ID sorts as the records lie, so that all sides break ties alike.
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Fields      `json:",inline"`
}

// Fields are what a Record is filtered, counted, sorted and boosted by.
type Fields struct {
	Brand    string  `json:"brand"`
	Category string  `json:"category"`
	Color    string  `json:"color"`
	Price    float64 `json:"price"`
	Sales    int64   `json:"sales"`
}

// ID returns the id of the nth record.
func ID(n int) string { return fmt.Sprintf("p%07d", n) }

// A Catalogue is a file of records, one a line.
type Catalogue struct {
	// Dir also holds every side's index of it.
	Dir, Path string
	// Inputs changes whenever the records do.
	Inputs string
	lines  [][]byte
}

// Open returns the share of the catalogue that Scale asks for, and makes it first if need be.
func Open(env *bench.Env) (*Catalogue, error) {
	text, err := env.Corpus()
	if err != nil {
		return nil, err
	}
	count := env.Scaled(fullSize)
	c := &Catalogue{Dir: filepath.Join(env.Dir, "shop", fmt.Sprint(count)), Inputs: recipe + text.SHA256}
	c.Path = filepath.Join(c.Dir, "records.jsonl")
	err = work.Step(c.Path, c.Inputs, func() error {
		words, err := vocabularyOf(text.Path)
		if err != nil {
			return err
		}
		return newGenerator(words).write(c.Path, count)
	})
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(c.Path)
	c.lines = bytes.Split(bytes.TrimSpace(data), []byte("\n"))
	return c, err
}

// Count returns the number of records.
func (c *Catalogue) Count() int { return len(c.lines) }

// Record returns the nth record.
func (c *Catalogue) Record(n int) (r Record) {
	if err := json.Unmarshal(c.lines[n], &r); err != nil {
		panic(fmt.Sprintf("%s is damaged, so remove it: %v", c.Path, err))
	}
	return r
}

// A category gives its products their likeness: words, brands and a level of prices.
type category struct {
	name          string
	words, brands []string
	price         float64
}

type generator struct {
	*rand.Rand
	vocabulary
	kinds []category
}

func newGenerator(words vocabulary) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 2)), vocabulary: words}
	for _, name := range words.categories {
		kind := category{name: name, price: 30 * math.Exp(g.NormFloat64())}
		for range ownWords {
			kind.words = append(kind.words, g.words[g.IntN(len(g.words)/2)])
		}
		for range ownBrands {
			kind.brands = append(kind.brands, g.brands[g.IntN(len(g.brands))])
		}
		g.kinds = append(g.kinds, kind)
	}
	return g
}

// zipf picks the nth element with a chance near 1/(n + flat), so a larger flat evens out the first.
func zipf[T any](random *rand.Rand, from []T, flat float64) T {
	n := flat*math.Pow(1+float64(len(from))/flat, random.Float64()) - flat
	return from[min(int(n), len(from)-1)]
}

// appendWords takes half of the words from the category's own, and half from all.
func (g *generator) appendWords(to []string, kind category, count int) []string {
	for range count {
		if g.IntN(2) == 0 {
			to = append(to, zipf(g.Rand, kind.words, 2))
		} else {
			to = append(to, zipf(g.Rand, g.words, 5))
		}
	}
	return to
}

func (g *generator) record(n int) Record {
	kind := zipf(g.Rand, g.kinds, 5)
	fields := Fields{
		Brand: zipf(g.Rand, kind.brands, 2), Category: kind.name, Color: zipf(g.Rand, colors, 2),
		Price: (math.Floor(kind.price*math.Exp(0.7*g.NormFloat64()))*100 + 99) / 100,
		Sales: int64(math.Exp(2 + 2*g.NormFloat64())),
	}
	if g.IntN(3) == 0 {
		fields.Brand = zipf(g.Rand, g.brands, 2)
	}
	var title []string
	if g.IntN(2) == 0 {
		title = append(title, fields.Brand)
	}
	title = append(g.appendWords(title, kind, 2+g.IntN(4)), kind.name)
	if g.IntN(3) == 0 {
		title = append(title, fmt.Sprintf("%c%d", 'A'+g.IntN(26), 10+g.IntN(990)))
	}
	if g.IntN(2) == 0 {
		title = append(title, fields.Color)
	}
	description := g.appendWords(nil, kind, 8+g.IntN(13))
	return Record{ID: ID(n), Title: strings.Join(title, " "), Description: strings.Join(description, " "), Fields: fields}
}

func (g *generator) write(path string, count int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	for n := 0; n < count && err == nil; n++ {
		err = errors.Join(json.MarshalWrite(out, g.record(n)), out.WriteByte('\n'))
	}
	return errors.Join(err, out.Flush(), file.Close())
}
