package policy

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
)

var decimal = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)

// number reads a plain decimal from 0 to most.
func number(text string, most float64) (float64, bool) {
	text = strings.TrimSpace(text)
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && decimal.MatchString(text) && n <= most
}

// percent is written 10 or 10%.
type percent float64

func (p *percent) UnmarshalText(text []byte) error {
	n, ok := number(strings.TrimSuffix(string(text), "%"), 100)
	if !ok {
		return errors.New("a percentage is from 0 to 100, such as 10%")
	}
	*p = percent(n)
	return nil
}

// budget is a number of nodes, or a percentage with its sign.
type budget model.NodeBudget

func (b *budget) UnmarshalText(text []byte) error {
	if strings.HasSuffix(string(text), "%") {
		return (*percent)(&b.Percent).UnmarshalText(text)
	}
	var err error
	if b.Nodes, err = strconv.Atoi(string(text)); err != nil || b.Nodes < 0 {
		return errors.New("a budget is a whole number of nodes, such as 3, or a percentage, such as 10%")
	}
	return nil
}

// price is in dollars an hour, with or without the sign.
type price model.Price

func (p *price) UnmarshalText(text []byte) error {
	dollars, ok := number(strings.TrimPrefix(string(text), "$"), maxDollars)
	if *p = price(model.PriceOf(dollars)); !ok || *p == 0 {
		return fmt.Errorf("a price is in dollars an hour, above 0 and up to %d, with a decimal point, such as 0.096", maxDollars)
	}
	return nil
}
