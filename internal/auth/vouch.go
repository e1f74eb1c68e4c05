package auth

import "context"

type vouchedKey struct{}

// Vouch marks the calls made with a context as those of a user whose password has been checked. It lets
// a front end that takes passwords call the API within the process, without a token for each request.
func Vouch(ctx context.Context, user string) context.Context {
	return context.WithValue(ctx, vouchedKey{}, Token{Kind: KindLogin, User: user})
}

// Vouched returns what stands for that user's token.
func Vouched(ctx context.Context) (Token, bool) {
	token, vouched := ctx.Value(vouchedKey{}).(Token)
	return token, vouched
}
