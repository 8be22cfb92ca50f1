// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moves checked data round a ring of MPI ranks: messages, a reduction, and one-sided access. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_WORDS (1 << 18)
#define ADDITIONS 20

static unsigned int outgoing[MAX_WORDS], incoming[MAX_WORDS];
static int rank, ranks, next, previous;

static unsigned int word_of(int sender, int words, int index)
{
	return (index + 1) * 2654435761U + words * 40503U + sender;
}

static void expect(const char *what, unsigned int got, unsigned int expected)
{
	if (got == expected)
		return;
	fprintf(stderr, "rank %d, %s: got %#x, expected %#x\n", rank, what, got, expected);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static void fill(int words)
{
	for (int i = 0; i < words; i++)
		outgoing[i] = word_of(rank, words, i);
}

static void expect_words(const char *what, const unsigned int *got, int sender, int words)
{
	for (int i = 0; i < words; i++)
		expect(what, got[i], word_of(sender, words, i));
}

/* The sizes cross UCX's inline, copied, zero-copy and rendezvous protocols. */
static void exchange_messages(void)
{
	for (int words = 1; words <= MAX_WORDS; words *= 4) {
		fill(words);
		MPI_Sendrecv(outgoing, words, MPI_UNSIGNED, next, 0, incoming, words, MPI_UNSIGNED,
			     previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		expect_words("message", incoming, previous, words);
	}
}

static void reduce(int words)
{
	fill(words);
	MPI_Allreduce(outgoing, incoming, words, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < words; i++) {
		unsigned int sum = 0;

		for (int sender = 0; sender < ranks; sender++)
			sum += word_of(sender, words, i);
		expect("reduction", incoming[i], sum);
	}
}

static void access_window(int words)
{
	unsigned int *memory, one = 1, before;
	MPI_Win window;

	MPI_Win_allocate(words * sizeof(*memory), sizeof(*memory), MPI_INFO_NULL, MPI_COMM_WORLD,
			 &memory, &window);
	fill(words);
	MPI_Win_fence(0, window);
	MPI_Put(outgoing, words, MPI_UNSIGNED, next, 0, words, MPI_UNSIGNED, window);
	MPI_Win_fence(0, window);
	expect_words("put", memory, previous, words);
	MPI_Get(incoming, words, MPI_UNSIGNED, next, 0, words, MPI_UNSIGNED, window);
	MPI_Win_fence(0, window);
	expect_words("get", incoming, rank, words);
	for (int i = 0; i < ADDITIONS; i++) {
		MPI_Fetch_and_op(&one, &before, MPI_UNSIGNED, next, 0, MPI_SUM, window);
		MPI_Win_fence(0, window);
		expect("fetch and add", before, outgoing[0] + i);
	}
	MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	next = (rank + 1) % ranks;
	previous = (rank + ranks - 1) % ranks;
	exchange_messages();
	reduce(50000);
	access_window(30000);
	MPI_Barrier(MPI_COMM_WORLD);
	if (!rank)
		printf("every byte arrived\n");
	return MPI_Finalize();
}
