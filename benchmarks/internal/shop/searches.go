package shop

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// Facets are the fields of the sidebar.
var Facets = []string{"brand", "category", "color"}

// bands are the prices between which customers filter.
var bands = []int{0, 25, 50, 100, 250, 1_000_000}

// A Search is what a customer asks for, in no side's syntax. It is made from one record, so
// common words and categories are searched for most.
type Search struct {
	Words []string
	// Prices, unless it is zero, keeps prices from the first and under the second.
	Prices [2]int
	// Category and Color are the record's. A search without Words lists that category.
	Category, Color string
	SortBy          string
	Descending      bool
}

// Text returns the words as they are typed.
func (s Search) Text() string { return strings.Join(s.Words, " ") }

// Plain returns searches for one to three words of a title, in the band of its price.
func (c *Catalogue) Plain(count int) []Search {
	random, searches := rand.New(rand.NewPCG(5, 6)), make([]Search, count)
	for i := range searches {
		r := c.Record(random.IntN(c.Count()))
		words := slices.DeleteFunc(strings.Fields(strings.ToLower(r.Title)), func(word string) bool { return !isSmallLetters(word) })
		for wanted := 1 + random.IntN(3); len(words) > wanted; {
			at := random.IntN(len(words))
			words = slices.Delete(words, at, at+1)
		}
		above := slices.IndexFunc(bands, func(price int) bool { return float64(price) > r.Price })
		searches[i] = Search{Words: words, Prices: [2]int{bands[above-1], bands[above]}, Category: r.Category, Color: r.Color}
	}
	return searches
}

// Typed returns the Plain searches as they stand at one keystroke. A third have two letters of a
// finished word swapped, if one is long enough, and a tenth end in a word of another product.
func (c *Catalogue) Typed(count int) []Search {
	random, searches := rand.New(rand.NewPCG(7, 8)), c.Plain(count+1)
	for i := range count {
		words := searches[i].Words
		if random.IntN(10) == 0 {
			words = append(words, searches[i+1].Words[0])
		}
		last := len(words) - 1
		words[last] = words[last][:1+random.IntN(len(words[last]))]
		if long := slices.IndexFunc(words[:last], func(word string) bool { return len(word) >= 5 }); long >= 0 && random.IntN(3) == 0 {
			letters := []byte(words[long])
			at := 1 + random.IntN(len(letters)-2)
			letters[at], letters[at+1] = letters[at+1], letters[at]
			words[long] = string(letters)
		}
		searches[i].Words = words
	}
	return searches[:count]
}

// Sorted returns searches for all of one or two words, and in a fifth of them for a whole
// category. Half have a band of prices.
func (c *Catalogue) Sorted(count int) []Search {
	random, searches := rand.New(rand.NewPCG(9, 10)), c.Plain(count)
	for i := range searches {
		s := &searches[i]
		s.Words = s.Words[:min(len(s.Words), []int{0, 1, 1, 1, 2}[random.IntN(5)])]
		if random.IntN(2) == 0 {
			s.Prices = [2]int{}
		}
		order := random.IntN(3)
		s.SortBy, s.Descending = []string{"price", "price", "sales"}[order], order > 0
	}
	return searches
}
