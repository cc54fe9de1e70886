package wire

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"searchd/core"
	"searchd/internal/limits"
)

// A Key is one key of a JSON object, with the rules that the check tag of its field
// gives, separated by commas:
//
//	required     the key must be there, and not null
//	unless=KEY   with required: that other key will do in its place
//	nonempty     "" and [] are refused, since core would take them for absent
//	min=N,max=N  a number's range, where N is a number or the name of a [Limit]
//	notnull      null is refused, for a filter whose absence would show everything
//	keepnulls    the members of core.Fields that are null are kept, as nil
//	nullsets=F   null sets the boolean field F of the same struct
//	nullisfalse  null stands for false, although the absent key stands for true
//
// Otherwise null is the same as leaving the key out, and an integer is not negative.
// Package openapi reads the same rules, and the field's schema and doc tags.
type Key struct {
	Name  string
	Field reflect.StructField

	Required, NonEmpty, NotNull bool
	Unless                      string
	// Max is zero for a number without a range.
	Min, Max float64

	nullSets    string
	nullIsFalse bool
	keepNulls   bool
}

// namedLimits has the limits that tags and openapi.yaml name in place of their numbers.
var namedLimits = map[string]float64{
	"RefName": limits.RefName, "SourceID": limits.SourceID, "Revision": limits.Revision, "SectionID": limits.SectionID,
	"Model": limits.Model, "Label": limits.Label,

	"Sections": limits.Sections, "Chunks": limits.Chunks, "ChunkText": limits.ChunkText, "Heading": limits.Heading,
	"ContextItems": limits.ContextItems, "ContextItem": limits.ContextItem, "At": limits.At,
	"Dimensions": limits.Dimensions, "Tokens": limits.Tokens, "Fields": limits.Fields, "FieldItems": limits.FieldItems,

	"Ops": limits.Ops, "Hashes": limits.Hashes, "Page": limits.Page, "Find": limits.Find,
	"TokenSeconds": float64(MaxTokenLife / time.Second), "Int32": math.MaxInt32,

	"Query": limits.Query, "Results": limits.Results, "Depth": limits.Depth, "Offset": limits.Depth - 1,
	"Weight": limits.Weight, "JointScopes": limits.JointScopes, "FilterValues": limits.FilterValues,
	"Around": limits.Around, "SortKeys": limits.SortKeys, "RangeBounds": limits.RangeBounds, "Boosts": limits.Boosts, "MinFactor": limits.MinFactor, "MaxFactor": limits.MaxFactor,
	"SynonymGroups": limits.SynonymGroups, "SynonymsInOne": limits.SynonymsInOne, "Searches": limits.Searches,
	"MinEffort": core.MinEffort, "MaxEffort": core.MaxEffort,
}

// Limit returns the number that a tag spells or names. It panics on an unknown name.
func Limit(text string) float64 {
	if n, ok := namedLimits[text]; ok {
		return n
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("wire: %q is neither a number nor in namedLimits", text))
	}
	return n
}

// Keys returns the keys of a struct's JSON form, in the order of its fields and with
// those of embedded structs. The slice is shared, and must not be changed.
func Keys(t reflect.Type) []Key { return layoutOf(t).keys }

// A layout is what decoding needs to know of a struct.
type layout struct {
	keys []Key
	// positions is by a key's name. Like required, it holds indexes of keys.
	positions map[string]int
	required  []int
}

// maxKeys is the most keys of a struct, which has a bit for each while it is read.
const maxKeys = 64

// layouts maps a reflect.Type to its *layout.
var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{positions: map[string]int{}}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		key := parseKey(name, field)
		if key.Required {
			l.required = append(l.required, len(l.keys))
		}
		l.positions[name] = len(l.keys)
		l.keys = append(l.keys, key)
	}
	if len(l.keys) > maxKeys {
		panic(fmt.Sprintf("wire: %v has more than %d keys", t, maxKeys))
	}
	layouts.Store(t, l)
	return l
}

func parseKey(name string, field reflect.StructField) Key {
	key := Key{Name: name, Field: field}
	for rule := range strings.SplitSeq(field.Tag.Get("check"), ",") {
		word, value, _ := strings.Cut(rule, "=")
		switch word {
		case "":
		case "required":
			key.Required = true
		case "unless":
			key.Unless = value
		case "nonempty":
			key.NonEmpty = true
		case "min":
			key.Min = Limit(value)
		case "max":
			key.Max = Limit(value)
		case "notnull":
			key.NotNull = true
		case "nullsets":
			key.nullSets = value
		case "keepnulls":
			key.keepNulls = true
		case "nullisfalse":
			key.nullIsFalse = true
		default:
			panic(fmt.Sprintf("wire: the field %s has the unknown rule %q", field.Name, rule))
		}
	}
	return key
}
