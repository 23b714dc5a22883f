package service

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"github.com/nats-io/nuid"

	"github.com/wickml/wick/stream"
)

// discovery answers the $SRV requests of NATS services. The library's own service
// counts an error, and times a request, only if the handler replies before it returns.
type discovery struct {
	info micro.Info

	mu    sync.Mutex
	stats micro.Stats
}

func newDiscovery(name stream.Model, endpoints []endpoint) *discovery {
	id := micro.ServiceIdentity{Name: "wick", ID: nuid.Next(), Version: "1.0.0", Metadata: map[string]string{"model": string(name)}}
	d := &discovery{
		info:  micro.Info{ServiceIdentity: id, Type: micro.InfoResponseType, Description: "A streaming semi-supervised learner"},
		stats: micro.Stats{ServiceIdentity: id, Type: micro.StatsResponseType, Started: time.Now().UTC()},
	}
	for _, e := range endpoints {
		about := micro.EndpointInfo{Name: string(e.topic), Subject: name.Subject(e.topic), QueueGroup: micro.DefaultQueueGroup}
		d.info.Endpoints = append(d.info.Endpoints, about)
		d.stats.Endpoints = append(d.stats.Endpoints, &micro.EndpointStats{Name: about.Name, Subject: about.Subject, QueueGroup: about.QueueGroup})
	}
	return d
}

func (d *discovery) subscribe(subscribe func(subject, group string, handle nats.MsgHandler)) {
	id := d.info.ServiceIdentity
	for verb, reply := range map[micro.Verb]any{
		micro.PingVerb: micro.Ping{ServiceIdentity: id, Type: micro.PingResponseType}, micro.InfoVerb: &d.info, micro.StatsVerb: &d.stats,
	} {
		for _, scope := range []string{"", "." + id.Name, "." + id.Name + "." + id.ID} {
			subscribe(micro.APIPrefix+"."+verb.String()+scope, "", func(msg *nats.Msg) {
				d.mu.Lock()
				body, _ := json.Marshal(reply) // these types always encode
				d.mu.Unlock()
				_ = msg.Respond(body)
			})
		}
	}
}

// count adds a request, given the headers of its reply.
func (d *discovery) count(topic stream.Topic, took time.Duration, reply nats.Header) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.stats.Endpoints[slices.IndexFunc(d.stats.Endpoints, func(s *micro.EndpointStats) bool { return s.Name == string(topic) })]
	s.NumRequests, s.ProcessingTime = s.NumRequests+1, s.ProcessingTime+took
	s.AverageProcessingTime = s.ProcessingTime / time.Duration(s.NumRequests)
	if code := reply.Get(micro.ErrorCodeHeader); code != "" {
		s.NumErrors, s.LastError = s.NumErrors+1, code+":"+reply.Get(micro.ErrorHeader)
	}
}
