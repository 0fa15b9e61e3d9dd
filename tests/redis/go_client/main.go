// Exercises go-redis's Bloom filter API on RESP2 and RESP3, against the address in its argument.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9"
)

type command[T any] interface {
	Result() (T, error)
	String() string
}

func requireResult[T any](cmd command[T]) T {
	result, err := cmd.Result()
	if err != nil {
		log.Fatal(cmd.String())
	}
	return result
}

func expectEqual(actual, expected any) {
	if fmt.Sprint(actual) != fmt.Sprint(expected) {
		log.Panicf("got %v, expected %v", actual, expected)
	}
}

func testProtocol(protocol int) {
	ctx := context.Background()
	client := redis.NewClient(&redis.Options{Addr: os.Args[1], Protocol: protocol})
	defer client.Close()
	key := fmt.Sprint("filter", protocol)

	requireResult[string](client.BFReserveExpansion(ctx, key, 0.001, 500, 4))
	expectEqual(requireResult[bool](client.BFAdd(ctx, key, "a")), true)
	expectEqual(requireResult[[]bool](client.BFMAdd(ctx, key, "a", 7)), []bool{false, true})
	expectEqual(requireResult[bool](client.BFExists(ctx, key, "b")), false)
	expectEqual(requireResult[int64](client.BFCard(ctx, key)), 2)
	info := requireResult[redis.BFInfo](client.BFInfo(ctx, key))
	expectEqual(info, redis.BFInfo{
		Capacity: 500, Size: info.Size, Filters: 1, ItemsInserted: 2, ExpansionRate: 4})
	expectEqual(requireResult[redis.BFInfo](client.BFInfoCapacity(ctx, key)).Capacity, 500)

	options := &redis.BFInsertOptions{Capacity: 50, Error: 0.001, NonScaling: true}
	expectEqual(requireResult[[]bool](client.BFInsert(ctx, key+"fixed", options, "a")), []bool{true})
	expectEqual(requireResult[redis.BFInfo](client.BFInfoCapacity(ctx, key+"fixed")).Capacity, 50)

	chunk := requireResult[redis.ScanDump](client.BFScanDump(ctx, key, 0))
	for chunk.Iter != 0 {
		requireResult[string](client.BFLoadChunk(ctx, key+"copy", chunk.Iter, chunk.Data))
		chunk = requireResult[redis.ScanDump](client.BFScanDump(ctx, key, chunk.Iter))
	}
	expectEqual(requireResult[[]bool](client.BFMExists(ctx, key+"copy", 7, 8)), []bool{true, false})
}

func main() {
	testProtocol(2)
	testProtocol(3)
}
