// Package stream is wick's wire: the NATS subjects of a model, the messages
// that travel on them, their JSON and MessagePack codecs, and a client.
//
// Most programs need only a [Client]. Its [Publisher] sends points and labels,
// a [Subscription] reads the feed of answers, and its methods ask questions of
// a model or change it.
//
// A message counts as delivered once JetStream has acknowledged it. From then
// on it is learned exactly once, and each point in it gets exactly one entry
// in the stored feed: a prediction or a rejection.
package stream
