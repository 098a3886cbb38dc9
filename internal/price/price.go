// Package price says what a node costs: by the policy's override, by AWS's price services, or else by a built-in rate model.
package price

import "github.com/davit-autoscaler/davit/internal/model"

// spotShare is the part of the on-demand price that Spot is taken to cost where AWS has not said.
const spotShare = 0.4

// Book holds the known prices. Its zero value estimates everything.
type Book struct {
	Prices model.Prices
	Policy *model.Policy
}

// Item is one node to be priced.
type Item struct {
	Group  *model.GroupFacts
	Type   model.InstanceType
	Facts  *model.TypeFacts
	Zone   model.Zone
	Market model.Market
}

// Quote is the price of one node.
type Quote struct {
	// Price is in the node's own market. List is on demand. An override sets both.
	Price, List model.Price
	// Estimated is set if the rate model gave either.
	Estimated bool
}

// Quote prices a node.
func (b Book) Quote(item Item) Quote {
	if override, ok := b.Policy.Price(item.Group); ok {
		return Quote{Price: override, List: override}
	}
	q := Quote{List: b.Prices.OnDemand[item.Type]}
	if q.List <= 0 {
		q = Quote{List: Estimate(item.Type, item.Facts), Estimated: true}
	}
	q.Price = q.List
	if item.Market != model.Spot {
		return q
	}
	if q.Price = b.Prices.Spot[item.Type][item.Zone]; q.Price <= 0 {
		q.Price, q.Estimated = model.Price(float64(q.List)*spotShare), true
	}
	return q
}
