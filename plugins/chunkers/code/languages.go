package main

import "strings"

// A language says how declarations look. Its lists are words with a space on
// either side.
type language struct {
	name, extensions string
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
	{"c", " c h ", " struct enum union ", "", anywhere, "//", nil},
	{"cpp", " cc cpp cxx hh hpp hxx ", " enum union ", " class struct namespace ", anywhere, "//", nil},
	{"csharp", " cs ", " enum ", " class struct interface record namespace ", inHolders, "//", triple},
	{"go", " go ", " func type var const ", "", nowhere, "//", backtick},
	{"java", " java ", "", " class interface enum record ", inHolders, "//", triple},
	{"javascript", " js jsx mjs cjs ", " function const let var ", " class ", inHolders, "//", backtick},
	{"kotlin", " kt kts ", " fun typealias ", " class interface object ", nowhere, "//", triple},
	{"php", " php ", " function ", " class interface trait enum ", nowhere, "//", nil},
	{"python", " py pyi ", " def ", " class ", nowhere, "#", []string{`"""`, "'''"}},
	{"ruby", " rb rake ", " def ", " class module ", nowhere, "#", nil},
	{"rust", " rs ", " fn struct enum union type macro_rules ", " impl trait mod ", nowhere, "//", []string{`"`}},
	{"scala", " scala ", " def ", " class trait object enum ", nowhere, "//", triple},
	{"shell", " sh bash zsh ", " function ", "", anywhere, "#", nil},
	{"swift", " swift ", " func ", " class struct enum protocol extension actor ", nowhere, "//", triple},
	{"typescript", " ts tsx mts cts ", " function const let var interface type enum ", " class namespace ", inHolders, "//", backtick},
}

func has(list, word string) bool {
	for from := 1; from+len(word) < len(list); from++ {
		if list[from-1] == ' ' && list[from+len(word)] == ' ' && list[from:from+len(word)] == word {
			return true
		}
	}
	return false
}

func languageOf(source string) *language {
	source = strings.TrimSuffix(source, ".gz")
	if dot := strings.LastIndexByte(source, '.'); dot >= 0 {
		for i := range languages {
			if has(languages[i].extensions, strings.ToLower(source[dot+1:])) {
				return &languages[i]
			}
		}
	}
	return nil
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
