package vec

// For the tests of package knn at each instruction set.
var (
	EachLevel = eachLevel
	Seeded    = seeded
	Normal    = normal
	Spoil     = spoil
)
