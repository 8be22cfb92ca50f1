// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <string.h>

#include "rxe_reasons.h"
#include "sentence.h"

#define DESCRIBE(code, id, counter, status, nak, text) \
	[code] = { #counter, #status, text },

static const struct reason {
	const char *name, *status, *text;
} reasons[RXE_REASON_END] = {
	[RXE_OK] = { "unknown", "an error", "the driver is newer than this rxectl" },
	RXE_REASONS(DESCRIBE)
};

static enum rxe_reason code_of(const struct entry *record)
{
	return entry_number(record, RXE_A_REASON) < RXE_REASON_END ?
	       entry_number(record, RXE_A_REASON) : RXE_OK;
}

const char *reason_name(const struct entry *record)
{
	return reasons[code_of(record)].name;
}

static struct phrase bytes(unsigned long long count)
{
	return phrase("%llu byte%s", count, count == 1 ? "" : "s");
}

struct phrase phrase_owner(const struct entry *entry)
{
	const char *name = entry_text(entry, RXE_A_PROCESS);

	if (entry_has(entry, RXE_A_PID))
		return phrase(" (%s, pid %llu)", name, entry_number(entry, RXE_A_PID));
	if (entry_has(entry, RXE_A_PROCESS))
		return phrase(" (%s%s)", name, entry_has(entry, RXE_A_UID) ? "" : ", in the kernel");
	return (struct phrase) {};
}

struct phrase phrase_peer(const struct entry *entry, const char *preposition, bool with_qp)
{
	if (!entry_has(entry, RXE_A_PEER))
		return (struct phrase) {};
	if (!with_qp || !entry_has(entry, RXE_A_PEER_QP))
		return phrase(" %s %s", preposition, entry_peer(entry).text);
	return phrase(" %s %s QP %llu", preposition, entry_peer(entry).text,
		      entry_number(entry, RXE_A_PEER_QP));
}

static struct phrase subject(const struct entry *entry)
{
	if (!entry_has(entry, RXE_A_TYPE))
		return phrase("%s", entry_text(entry, RXE_A_DEVICE));
	return phrase("%s QP %llu%s", entry_text(entry, RXE_A_DEVICE), entry_number(entry, RXE_A_QP),
		      phrase_owner(entry).text);
}

static struct phrase operation(const struct entry *record)
{
	const char *name = entry_text(record, RXE_A_OPERATION);
	unsigned long long length = entry_number(record, RXE_A_LENGTH);
	struct phrase size = {}, place = {};

	if (!*name)
		return phrase("a packet");
	if (length || (*name >= 'A' && *name <= 'Z'))
		size = phrase(" of %s%s", entry_flag(record, RXE_A_PARTIAL) ? "at least " : "",
			      bytes(length).text);
	if (entry_has(record, RXE_A_ADDRESS))
		place = phrase(" at 0x%llx", entry_number(record, RXE_A_ADDRESS));
	return phrase("%s%s%s", name, size.text, place.text);
}

static struct phrase out_of_bounds(const struct entry *record, const char *key)
{
	unsigned long long address = entry_number(record, RXE_A_REFUSED_ADDRESS);
	unsigned long long start = entry_number(record, RXE_A_EXPECTED);

	if (address < start)
		return phrase("%s starts %s later", key, bytes(start - address).text);
	return phrase("%s ends %s earlier", key,
		      bytes(address - start + entry_number(record, RXE_A_REFUSED_LENGTH) -
			    entry_number(record, RXE_A_LIMIT)).text);
}

static struct phrase key_cause(const struct entry *record, bool local)
{
	struct phrase key = phrase("%ckey 0x%llx", local ? 'l' : 'r',
				   entry_number(record, RXE_A_REFUSED_VALUE));
	unsigned long long address = entry_number(record, RXE_A_REFUSED_ADDRESS);
	const char *whose = local && entry_flag(record, RXE_A_INCOMING) ? "the receive's " : "";

	switch (code_of(record)) {
	case RXE_R_LKEY_UNKNOWN:
	case RXE_R_RKEY_UNKNOWN:
		return phrase("%s%s is unknown, or no longer valid", whose, key.text);
	case RXE_R_LKEY_WRONG_PD:
	case RXE_R_RKEY_WRONG_PD:
		return phrase("%s%s belongs to another PD%s", whose, key.text, local ? "" : " or QP");
	case RXE_R_LKEY_NO_ACCESS:
		return phrase("%s%s was registered without local write access", whose, key.text);
	case RXE_R_RKEY_NO_ACCESS:
		return phrase("the access flags of %s do not allow it", key.text);
	case RXE_R_LKEY_OUT_OF_BOUNDS:
		return phrase("%s%s than the buffer at 0x%llx", whose,
			      out_of_bounds(record, key.text).text, address);
	case RXE_R_RKEY_OUT_OF_BOUNDS:
		return out_of_bounds(record, key.text);
	default:
		return phrase("a page fault failed: %s at 0x%llx in on-demand %s are not all mapped%s",
			      bytes(entry_number(record, RXE_A_REFUSED_LENGTH)).text, address,
			      key.text, " for this access");
	}
}

static struct phrase sequence_cause(const struct entry *record, bool at_responder)
{
	unsigned long long got = entry_number(record, RXE_A_REFUSED_VALUE);
	unsigned long long expected = entry_number(record, RXE_A_EXPECTED);

	if (at_responder)
		return phrase("its PSN is %llu, but the QP expects %llu; %s", got, expected,
			      "rq_psn must equal the peer's sq_psn");
	return phrase("it is about PSN %llu, but the QP is at %llu; %s", got, expected,
		      "sq_psn must equal the peer's rq_psn");
}

/* The table's own words, where the numbers add nothing. */
static struct phrase cause(const struct entry *record)
{
	unsigned long long value = entry_number(record, RXE_A_REFUSED_VALUE);
	unsigned long long expected = entry_number(record, RXE_A_EXPECTED);
	unsigned long long limit = entry_number(record, RXE_A_LIMIT);
	enum rxe_reason code = code_of(record);
	const char *text = reasons[code].text;

	switch (code) {
	case RXE_R_LKEY_UNKNOWN ... RXE_R_RKEY_UNMAPPED:
		return key_cause(record, code < RXE_R_RKEY_UNKNOWN);
	case RXE_R_RX_DUPLICATE:
	case RXE_R_RX_OUT_OF_SEQUENCE:
		return sequence_cause(record, true);
	case RXE_R_RX_STALE_RESPONSE:
	case RXE_R_RX_GHOST_RESPONSE:
		return sequence_cause(record, false);
	case RXE_R_RX_NO_QP:
		return phrase("the device has no QP %llu", entry_number(record, RXE_A_QP));
	case RXE_R_RX_QP_NOT_READY:
		return phrase("the QP is in state %s", entry_text(record, RXE_A_STATE));
	case RXE_R_RX_BAD_QKEY:
		return phrase("its Q_Key is 0x%llx, but the QP's is 0x%llx", value, expected);
	case RXE_R_RX_BAD_PKEY:
		return phrase("its P_Key is 0x%llx, but the port's is 0x%llx", value, expected);
	case RXE_R_RECEIVE_TOO_SHORT:
	case RXE_R_RX_DATAGRAM_TOO_LONG:
		return phrase("the receive buffer is too short: it has %s, and at least %llu are needed%s",
			      bytes(limit).text, entry_number(record, RXE_A_REFUSED_LENGTH),
			      strcmp(entry_text(record, RXE_A_TYPE), "UD") ? "" :
			      " with the 40-byte GRH");
	case RXE_R_RETRY_EXCEEDED:
		return phrase("the peer did not acknowledge PSN %llu, with retry_cnt %llu; %s",
			      entry_number(record, RXE_A_PSN), limit,
			      "check its address, QP number, state and rq_psn");
	case RXE_R_RNR_RETRY_EXCEEDED:
		return phrase("the peer had no receive posted, with rnr_retry %llu", limit);
	case RXE_R_REMOTE_ACCESS_ERROR:
		return entry_has(record, RXE_A_RKEY) ?
		       phrase("%s through rkey 0x%llx", text, entry_number(record, RXE_A_RKEY)) :
		       phrase("%s", text);
	case RXE_R_REQUEST_BAD_INVALIDATE:
		return phrase("%s (0x%llx)", text, value);
	case RXE_R_WR_BAD_LENGTH:
	case RXE_R_REQUEST_BAD_LENGTH:
	case RXE_R_TX_OVER_MTU:
		return limit ? phrase("%s (the path MTU is %llu)", text, limit) : phrase("%s", text);
	default:
		return phrase("%s", text);
	}
}

static const char *treatment(const struct entry *record)
{
	enum rxe_reason code = code_of(record);

	if (entry_flag(record, RXE_A_FATAL))
		return "refused";
	if ((code == RXE_R_RX_NO_RECEIVE || code == RXE_R_INJECTED_RNR) &&
	    !strcmp(entry_text(record, RXE_A_TYPE), "RC"))
		return "answered with an RNR NAK to";
	return "dropped";
}

static struct phrase event(const struct entry *record)
{
	enum rxe_reason code = code_of(record);
	struct phrase id = {};

	if (entry_flag(record, RXE_A_INCOMING))
		return phrase("%s %s%s", treatment(record), operation(record).text,
			      phrase_peer(record, "from", false).text);
	if (!entry_has(record, RXE_A_OPERATION)) {
		if (entry_flag(record, RXE_A_FATAL))
			return phrase("went into the error state");
		return phrase("%s%s", code == RXE_R_TRAINS_ABANDONED ? "gave up trains" :
			      "could not send a packet", phrase_peer(record, "to", true).text);
	}

	if (entry_has(record, RXE_A_WR_ID))
		id = phrase(" (wr_id 0x%llx)", entry_number(record, RXE_A_WR_ID));
	return phrase("%s%s%s failed with %s", operation(record).text,
		      phrase_peer(record, "to", true).text, id.text, reasons[code].status);
}

struct phrase sentence_for_record(const struct entry *record)
{
	unsigned long long count = entry_number(record, RXE_A_COUNT);

	return phrase("%s: %s: %s%s", subject(record).text, event(record).text, cause(record).text,
		      count > 1 ? phrase(" (%llu times)", count).text : "");
}

struct phrase sentence_for_stall(const struct entry *qp)
{
	const char *waits_for = entry_text(qp, RXE_A_WAITS_FOR);
	struct phrase what = phrase("room in the interface's queue");

	if (!strcmp(waits_for, "receive"))
		what = phrase("the peer%s to post a receive (it answers with RNR NAKs)",
			      phrase_peer(qp, "at", true).text);
	else if (!strcmp(waits_for, "answer"))
		what = phrase("an answer to PSN %llu%s (retries left: %llu)",
			      entry_number(qp, RXE_A_UNACKED_PSN), phrase_peer(qp, "from", true).text,
			      entry_number(qp, RXE_A_RETRIES_LEFT));
	else if (!strcmp(waits_for, "page"))
		what = phrase("a page fault in an on-demand region");

	return phrase("%s: has been waiting %s for %s", subject(qp).text,
		      phrase_duration(entry_number(qp, RXE_A_WAIT_NS)).text, what.text);
}
