package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"searchd/core"
	"searchd/internal/limits"
)

// rankingFlags are the flags of search that shape the ranking and its pages.
type rankingFlags struct {
	Offset  int                `placeholder:"N" help:"Pass over this many hits, for a later page."`
	Depth   int                `placeholder:"N" help:"How many sections each leg of a hybrid search brings; by default 100."`
	Group   core.Group         `enum:"section,source,chunk" default:"section" help:"Show every section that matches (section), the best of each source (source), or every chunk (chunk)."`
	Fusion  core.Fusion        `enum:",rrf,score" default:"" placeholder:"rrf|score" help:"Join the legs by their ranks (rrf) or by their scores (score); by default as the scope's setting says."`
	Weight  map[string]float64 `mapsep:"," placeholder:"NAME=N" help:"Weigh a leg (lexical, semantic), the words of a whole section (section) or a field (title, heading, context, body, fields.NAME), from 0 to 100."`
	Rerank  rerankFlag         `help:"Have the scope's reranker order the first 30 hits anew, or with --rerank=N the first N."`
	Effort  *float64           `placeholder:"N" help:"Trade the vector index's time for recall, from 0.1 to 100; by default the scope's setting."`
	Exact   bool               `help:"Score every vector, instead of using the index."`
	Explain bool               `help:"Show what each leg and each word adds to a hit's score."`
}

func (f *rankingFlags) apply(q *core.Query) error {
	q.Offset, q.Depth, q.Group, q.Fusion = f.Offset, f.Depth, f.Group, f.Fusion
	q.Exact, q.Rerank = f.Exact, f.Rerank.hits
	if f.Effort != nil {
		q.Effort = *f.Effort
		if q.Effort == 0 { // To the engine, zero means the default.
			return usageError{fmt.Errorf("--effort must be %v to %v", core.MinEffort, core.MaxEffort)}
		}
	}
	if f.Explain {
		q.Include = append(q.Include, core.IncludeExplain)
	}
	return setWeights(&q.Weights, f.Weight)
}

// setWeights applies the values of --weight.
func setWeights(w *core.Weights, given map[string]float64) error {
	weights := map[string]**float64{"lexical": &w.Lexical, "semantic": &w.Semantic, "title": &w.Title, "heading": &w.Heading, "context": &w.Context, "body": &w.Body, "section": &w.Section}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if field, named := strings.CutPrefix(name, "fields."); named {
			w.Fields = cmp.Or(w.Fields, &core.NamedWeights{})
			(*w.Fields)[field] = given[name]
			continue
		}
		if weights[name] == nil {
			return usageError{fmt.Errorf("--weight: %q is no leg or field; use lexical, semantic, section, title, heading, context, body or fields.NAME", name)}
		}
		*weights[name] = new(given[name])
	}
	return nil
}

// A rerankFlag stands alone, or takes a number after an equals sign.
type rerankFlag struct {
	hits  core.Rerank
	given bool
}

// IsBool keeps kong from taking the next word for the flag's value.
func (*rerankFlag) IsBool() bool { return true }

func (f *rerankFlag) Decode(ctx *kong.DecodeContext) error {
	*f = rerankFlag{core.RerankUsual, true}
	if ctx.Scan.Peek().Type != kong.FlagValueToken {
		return nil
	}
	hits, err := strconv.Atoi(ctx.Scan.Pop().String())
	if f.hits = core.Rerank(hits); err != nil || hits < 0 || hits > limits.Results {
		return fmt.Errorf("give it alone, or with a number of hits from 0 to %d", limits.Results)
	}
	return nil
}

// wordFlags say how the words of a search are read.
type wordFlags struct {
	Syntax core.Syntax `enum:"web,plain" default:"web" help:"web reads \"a phrase\", +required, -excluded, prefix* and title:word. plain looks for any of the words."`
	Match  core.Match  `enum:"any,all,most" default:"any" help:"How many of the words a hit must have: any, all, or most, which is as many as any match has."`
	Typos  bool        `help:"Also match near spellings."`
	Prefix bool        `help:"Treat the last word as unfinished."`
}

func (f *wordFlags) apply(q *core.Query) {
	q.Syntax, q.Typos, q.Prefix = f.Syntax, f.Typos, f.Prefix
	if f.Match != core.MatchAny { // A server of an earlier release refuses the key.
		q.Match = f.Match
	}
}

// protectExcludedWords keeps a search's -word from being read as short flags, by
// putting a space before it.
func protectExcludedWords(args []string) []string {
	command := slices.Index(args, "search")
	if command < 0 || args[0] == "complete" {
		return args
	}
	args = slices.Clone(args)
	for i := command + 1; i < len(args); i++ {
		if arg := args[i]; len(arg) > 2 && arg[0] == '-' {
			if first, _ := utf8.DecodeRuneInString(arg[1:]); first == '"' || unicode.IsLetter(first) {
				args[i] = " " + arg
			}
		}
	}
	return args
}
