package aws

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	pricingtypes "github.com/aws/aws-sdk-go-v2/service/pricing/types"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	// typesPerPriceCall keeps the list of names within the 1,024 characters of a filter's value.
	typesPerPriceCall = 40
	spotLife          = 50 * time.Minute
	// maxDollars is far above any instance's hourly price, and far below what would overflow a sum.
	maxDollars = 1e5
)

// pricingRegion is the nearest region with a Pricing endpoint. Each serves the prices of all commercial regions.
func pricingRegion(region string) string {
	switch area, _, _ := strings.Cut(region, "-"); area {
	case "eu", "af", "il", "me":
		return "eu-central-1"
	case "ap":
		return "ap-south-1"
	}
	return "us-east-1"
}

// Prices gives the prices that AWS will tell of the inventory's types, in dollars. It leaves out the rest.
func (c *Client) Prices(ctx context.Context, inv *model.Inventory) model.Prices {
	var prices model.Prices
	if strings.HasPrefix(c.region, "cn-") || strings.HasPrefix(c.region, "eusc-") { // These bill in other currencies.
		return prices
	}
	p := c.begin(ctx)
	if !mentions(c.region, "-gov-", "-iso") { // These have no Pricing endpoint.
		prices.OnDemand = p.known.onDemand.getAll(p, typesIn(inv.Groups), typesPerPriceCall, fixedLife, p.onDemandPrices)
	}
	spot := slices.DeleteFunc(slices.Clone(inv.Groups), func(g *model.GroupFacts) bool { return g.Market == model.OnDemand })
	prices.Spot = p.known.spot.getAll(p, typesIn(spot), typesPerPage, spotLife, p.spotPrices)
	return prices
}

func (p *pass) onDemandPrices(types []model.InstanceType) (map[model.InstanceType]model.Price, error) {
	prices := map[model.InstanceType]model.Price{}
	if err := p.readProducts(types, "Shared", prices); err != nil {
		return nil, err
	}
	// Some bare-metal types are listed as dedicated only.
	metal := slices.DeleteFunc(slices.Clone(types), func(t model.InstanceType) bool { return prices[t] != 0 || !mentions(string(t), ".metal") })
	if len(metal) == 0 {
		return prices, nil
	}
	return prices, p.readProducts(metal, "Dedicated", prices)
}

func (p *pass) readProducts(types []model.InstanceType, tenancy string, into map[model.InstanceType]model.Price) error {
	in := &pricing.GetProductsInput{ServiceCode: sdk.String("AmazonEC2"), MaxResults: sdk.Int32(100), Filters: []pricingtypes.Filter{
		{Field: sdk.String("instanceType"), Type: pricingtypes.FilterTypeAnyOf, Value: sdk.String(strings.Join(texts(types), ","))},
	}}
	for _, term := range [][2]string{
		{"regionCode", p.region}, {"operatingSystem", "Linux"}, {"preInstalledSw", "NA"}, {"capacitystatus", "Used"},
		{"marketoption", "OnDemand"}, {"tenancy", tenancy},
	} {
		in.Filters = append(in.Filters, pricingtypes.Filter{Field: &term[0], Type: pricingtypes.FilterTypeTermMatch, Value: &term[1]})
	}
	return eachPage(ActionPrices, func(token *string) (*string, error) {
		in.NextToken = token
		out, err := read(p.ctx, p.Client, ActionPrices, p.pricing.GetProducts, in)
		if err != nil {
			return nil, err
		}
		for _, item := range out.PriceList {
			if t, price := parseProduct(item); price > into[t] {
				into[t] = price
			}
		}
		return out.NextToken, nil
	})
}

// parseProduct gives a zero price for an item that has none.
func parseProduct(item string) (model.InstanceType, model.Price) {
	var product struct {
		Product struct {
			Attributes struct{ InstanceType model.InstanceType }
		}
		Terms struct {
			OnDemand map[string]struct {
				PriceDimensions map[string]struct{ PricePerUnit struct{ USD string } }
			}
		}
	}
	if json.Unmarshal([]byte(item), &product) != nil {
		return "", 0
	}
	var price model.Price
	for _, term := range product.Terms.OnDemand {
		for _, dimension := range term.PriceDimensions {
			price = max(price, parsePrice(dimension.PricePerUnit.USD))
		}
	}
	return product.Product.Attributes.InstanceType, price
}

func parsePrice(text string) model.Price {
	if dollars, err := strconv.ParseFloat(text, 64); err == nil && dollars > 0 && dollars < maxDollars {
		return model.PriceOf(dollars)
	}
	return 0
}

func (p *pass) spotPrices(types []model.InstanceType) (map[model.InstanceType]map[model.Zone]model.Price, error) {
	var history []ec2types.SpotPrice
	err := eachPage(ActionSpotPrices, func(token *string) (*string, error) {
		out, err := read(p.ctx, p.Client, ActionSpotPrices, p.ec2.DescribeSpotPriceHistory, &ec2.DescribeSpotPriceHistoryInput{
			InstanceTypes: retyped[ec2types.InstanceType](types), ProductDescriptions: []string{"Linux/UNIX", "Linux/UNIX (Amazon VPC)"},
			StartTime: &p.now, NextToken: token,
		})
		if err != nil {
			return nil, err
		}
		history = append(history, out.SpotPriceHistory...)
		return out.NextToken, nil
	})
	slices.SortStableFunc(history, func(a, b ec2types.SpotPrice) int { return sdk.ToTime(a.Timestamp).Compare(sdk.ToTime(b.Timestamp)) })
	prices := map[model.InstanceType]map[model.Zone]model.Price{}
	for _, entry := range history {
		t := model.InstanceType(entry.InstanceType)
		if price := parsePrice(sdk.ToString(entry.SpotPrice)); price > 0 {
			if prices[t] == nil {
				prices[t] = map[model.Zone]model.Price{}
			}
			prices[t][model.Zone(sdk.ToString(entry.AvailabilityZone))] = price
		}
	}
	return prices, err
}
