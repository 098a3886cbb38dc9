package model

// Policy is the optional policy file, checked and ready for use.
type Policy struct {
	// Prices overrides the price of one node of a group.
	Prices map[GroupName]Price
}
