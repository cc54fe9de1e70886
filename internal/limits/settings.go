package limits

// A scope's synonyms.
const (
	SynonymGroups = 100_000 // groups in a scope
	SynonymsInOne = 100     // words or phrases in a group
	Synonym       = 256     // the length of each of those
	Synonyms      = 4 << 20 // the length of them all

	SynonymsOfQuery = 256 // those that one search looks for
)
