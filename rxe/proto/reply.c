// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/emit.h"
#include "proto/execute.h"
#include "proto/qp.h"
#include "proto/reply.h"
#include "proto/report.h"
#include "proto/trace.h"

/* How far into the inbox a long reply looks for a request that makes it pointless. */
#define MAX_LOOKAHEAD (2 * RXE_MAX_RD_ATOMIC)

static void begin(struct rxe_reply *reply, const struct rxe_packet *request, u32 psn, u32 end,
		  bool repeat)
{
	reply->first = psn;
	reply->next = psn;
	reply->end = end;
	reply->repeat = repeat;
	reply->atomic = request->flags & RXE_ATOMIC;
	if (!(request->flags & RXE_READ))
		reply->remote.length = 0;
}

/* The request at @psn has just been executed. */
void rxe_reply_start(struct rxe_qp *qp, const struct rxe_packet *request, u32 psn)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_train_watch *watch = &resp->half.watch;

	resp->reply.remote = resp->remote;
	resp->reply.original = resp->original;
	begin(&resp->reply, request, psn, resp->psn, false);

	if (request->flags & RXE_ATOMIC) {
		resp->saved[resp->saved_next] = (struct rxe_saved_atomic) { resp->original, psn };
		if (++resp->saved_next == qp->attr.max_dest_rd_atomic)
			resp->saved_next = 0;
		if (resp->saved_count < qp->attr.max_dest_rd_atomic)
			resp->saved_count++;
	}

	/* Responses are not acknowledged, but the peer has only so many requests open. */
	if (watch->watching && ++watch->age >= qp->attr.max_dest_rd_atomic)
		rxe_half_note_delivered(&resp->half);
}

static bool find_saved(struct rxe_qp *qp, u32 psn, u64 *original)
{
	const struct rxe_responder *resp = &qp->resp;
	u32 i, index = resp->saved_next;

	for (i = 0; i < resp->saved_count; i++) {
		index = (index ?: qp->attr.max_dest_rd_atomic) - 1;
		if (resp->saved[index].psn == psn) {
			*original = resp->saved[index].original;
			return true;
		}
	}
	return false;
}

/* Answers a duplicate. A READ is read again; nothing else is executed twice. */
bool rxe_reply_repeat(struct rxe_qp *qp, const struct rxe_packet *request, u32 psn)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_reply *reply = &resp->reply;
	u32 end = psn + 1;

	if (request->flags & RXE_READ) {
		if (rxe_execute_name_range(qp, request, &reply->remote))
			return false;
		end = psn + min(rxe_psn_count(request->dma_length, qp->attr.mtu_shift),
				resp->psn - psn);
	} else if (request->flags & RXE_ATOMIC && !find_saved(qp, psn, &reply->original)) {
		return false;
	}

	begin(reply, request, psn, end, true);
	trace_rxe_retransmit(qp, psn, end - psn);
	rxe_qp_count(qp, RXE_RETRANSMITS, end - psn);
	rxe_half_note_resend(qp, &resp->half, psn, end);
	return true;
}

/* A peer that has gone back discards all else. It must not wait for the rest of a long reply. */
static bool is_superseded(struct rxe_qp *qp)
{
	const struct rxe_reply *reply = &qp->resp.reply;
	struct rxe_store *store = &qp->resp.half.store;
	int lookahead = MAX_LOOKAHEAD;
	const struct rxe_held *held;
	bool found = false;

	spin_lock(&store->lock);
	list_for_each_entry(held, &store->inbox, node) {
		const struct rxe_packet *packet = &held->packet;
		u32 psn = rxe_psn_expand(packet->psn, reply->next);

		found = packet->flags & RXE_READ && rxe_psn_before(psn, reply->next) &&
			psn + rxe_psn_count(packet->dma_length, qp->attr.mtu_shift) == reply->end &&
			rxe_path_is_reverse(&qp->path, &held->origin);
		if (found || !--lookahead)
			break;
	}
	spin_unlock(&store->lock);
	return found;
}

static void describe(const struct rxe_qp *qp, u32 psn, u32 left, struct rxe_packet *packet)
{
	const struct rxe_reply *reply = &qp->resp.reply;

	rxe_packet_set_opcode(packet, rxe_opcode_of(RXE_RC, RXE_MSG_READ_RESPONSE,
						    psn == reply->first, psn + 1 == reply->end));
	packet->psn = psn;
	packet->length = min(left, 1U << qp->attr.mtu_shift);
}

/* Adds the next responses, and leaves it to the caller to account for them once they are sent. */
static enum rxe_reason fill_train(struct rxe_qp *qp, struct rxe_train *train, struct rxe_copy *copy)
{
	const struct rxe_reply *reply = &qp->resp.reply;
	u32 psn = reply->next, left = reply->remote.length;
	u32 packets = min(reply->end - psn, train->max_count);
	struct rxe_packet packet = {
		.qpn = qp->attr.dest_qpn,
		.pkey = RXE_DEFAULT_PKEY,
		.syndrome = RXE_SYNDROME_ACK,
		.msn = qp->resp.msn,
	};
	enum rxe_reason reason;

	reason = rxe_view_open_remote(copy, &copy->from, &reply->remote,
				      min3(left, packets << qp->attr.mtu_shift, (u32)RXE_COPY_MAX));
	while (!reason && psn != reply->end) {
		u32 count = 1;

		describe(qp, psn, left, &packet);
		if (!rxe_train_fits(train, &packet) ||
		    !rxe_emit(qp, train, &packet, &copy->from))
			break;
		/* A MIDDLE has at least the LAST behind it. */
		count += rxe_emit_run(train, &packet, reply->end - psn - 2, &copy->from);
		psn += count;
		left -= count * packet.length;
	}
	return reason;
}

static void give_up(struct rxe_qp *qp, enum rxe_reason reason, const struct rxe_detail *detail)
{
	struct rxe_reply *reply = &qp->resp.reply;
	struct rxe_packet request = {
		.psn = reply->next,
		.addr = reply->remote.addr,
		.rkey = reply->remote.rkey,
		.dma_length = reply->remote.length,
	};

	rxe_packet_set_opcode(&request, rxe_opcode_of(RXE_RC, RXE_MSG_READ, true, true));
	/* A duplicate may come late, when the key has rightly been invalidated. */
	if (reason == RXE_R_PAGE_MISS || (reply->repeat && reason != RXE_R_RKEY_UNMAPPED))
		rxe_report(qp, reason == RXE_R_PAGE_MISS ? reason : RXE_R_RX_CANNOT_REPEAT,
			   .packet = &request, .detail = detail);
	else
		rxe_responder_nak(qp, rxe_execute_refuse(qp, &request, reason, NULL, detail),
				  reply->next);
	if (reason != RXE_R_PAGE_MISS)
		rxe_reply_cancel(reply);
}

static bool send_read_responses(struct rxe_qp *qp)
{
	struct rxe_reply *reply = &qp->resp.reply;
	struct rxe_half *half = &qp->resp.half;
	struct rxe_train train __uninitialized;
	enum rxe_reason reason;
	struct rxe_copy *copy;
	u32 bytes;

	if (!rxe_half_has_room(qp, half))
		return false;

	rxe_route_find(&train.route, &qp->sender, &qp->path);
	rxe_half_open_train(qp, half, &train, &qp->path, reply->repeat);
	copy = rxe_copy_begin(&half->pager);
	reason = fill_train(qp, &train, copy);
	rxe_copy_end(copy);
	if (unlikely(reason)) {
		give_up(qp, reason, &copy->detail);
		return reason != RXE_R_PAGE_MISS;
	}
	if (!rxe_half_send(qp, half, &train))
		return false;

	bytes = min(train.count << qp->attr.mtu_shift, reply->remote.length);
	reply->remote.addr += bytes;
	reply->remote.length -= bytes;
	reply->next += train.count;
	return true;
}

static bool send_atomic_ack(struct rxe_qp *qp)
{
	struct rxe_reply *reply = &qp->resp.reply;
	struct rxe_packet packet = {
		.psn = reply->next,
		.syndrome = RXE_SYNDROME_ACK,
		.msn = qp->resp.msn,
		.original = reply->original,
	};

	rxe_packet_set_opcode(&packet, RXE_OP_ATOMIC_ACK);
	if (!rxe_half_send_one(qp, &qp->resp.half, &packet))
		return false;
	reply->next++;
	return true;
}

/* Sends one train of the pending reply. Returns false if the responder must wait. */
bool rxe_reply_send(struct rxe_qp *qp)
{
	struct rxe_reply *reply = &qp->resp.reply;
	struct rxe_half *half = &qp->resp.half;

	if (rxe_delay_pending(&half->delay) || rxe_pager_busy(&half->pager))
		return false;
	if (reply->atomic)
		return send_atomic_ack(qp);

	if (!rxe_inbox_empty(&half->store) && is_superseded(qp)) {
		rxe_reply_cancel(reply);
		return true;
	}
	return send_read_responses(qp);
}
