package core


// A Sort orders the hits of a Query by a value, in place of relevance. What
// lacks the value comes last in either order. Booleans come before numbers and
// those before strings, and an array counts as its element that comes first.
type Sort struct {
	Field string `json:"field" check:"required,nonempty" doc:"A field, $at or $source."`
	Order Order  `json:"order,omitzero" check:"nonempty" schema:"enum=asc|desc,default=asc"`
}

// An Order is the direction of a Sort.
type Order string

// The orders of a Sort. Ascending is the default.
const (
	Ascending  Order = "asc"
	Descending Order = "desc"
)

// A Facet is one value of a field, and the number of matching sources that have
// it. A whole number is an int64 wherever it fits one.
type Facet struct {
	Value any `json:"value" schema:"is=Value"`
	Count int `json:"count"`
}

