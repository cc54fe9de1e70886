package main

import (
	"cmp"
	"strings"

	"searchd/plugins/mediatype"
)

// A language says how declarations look. Its lists are words with a space on
// either side.
type language struct {
	name string
	// leaves and holders are the keywords that declare. A holder's members are sections too.
	leaves, holders string
	// bare is where a function needs no keyword.
	bare place
	// comment runs to the end of the line. Unless it is "#", there is also /* */.
	comment string
	// long are the quotes that may span lines.
	long []string
}

type place int

const (
	nowhere place = iota
	inHolders
	anywhere
)

var (
	backtick = []string{"`"}
	triple   = []string{`"""`}
)

var languages = []language{
	{"c", " struct enum union ", "", anywhere, "//", nil},
	{"cpp", " enum union ", " class struct namespace ", anywhere, "//", nil},
	{"csharp", " enum ", " class struct interface record namespace ", inHolders, "//", triple},
	{"go", " func type var const ", "", nowhere, "//", backtick},
	{"java", "", " class interface enum record ", inHolders, "//", triple},
	{"javascript", " function const let var ", " class ", inHolders, "//", backtick},
	{"kotlin", " fun typealias ", " class interface object ", nowhere, "//", triple},
	{"php", " function ", " class interface trait enum ", nowhere, "//", nil},
	{"python", " def ", " class ", nowhere, "#", []string{`"""`, "'''"}},
	{"ruby", " def ", " class module ", nowhere, "#", nil},
	{"rust", " fn struct enum union type macro_rules ", " impl trait mod ", nowhere, "//", []string{`"`}},
	{"scala", " def ", " class trait object enum ", nowhere, "//", triple},
	{"shell", " function ", "", anywhere, "#", nil},
	{"swift", " func ", " class struct enum protocol extension actor ", nowhere, "//", triple},
	{"typescript", " function const let var interface type enum ", " class namespace ", inHolders, "//", backtick},
}

func has(list, word string) bool {
	for from := 1; from+len(word) < len(list); from++ {
		if list[from-1] == ' ' && list[from+len(word)] == ' ' && list[from:from+len(word)] == word {
			return true
		}
	}
	return false
}

// languageOf goes by the source's extension, and else by the media type.
func languageOf(source, mediaType string) *language {
	return languageNamed(mediatype.Language(cmp.Or(mediatype.OfCode(source), mediaType)))
}

func languageNamed(name string) *language {
	for i := range languages {
		if languages[i].name == name {
			return &languages[i]
		}
	}
	return nil
}

func languageNames() string {
	var names []string
	for _, l := range languages {
		names = append(names, l.name)
	}
	return strings.Join(names, ", ")
}
