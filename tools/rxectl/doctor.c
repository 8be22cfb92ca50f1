// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* rxectl doctor: the usual mistakes in setting up, and the command that mends each. */
#include <ctype.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "commands.h"
#include "driver.h"

#define ROCE_PORT	4791
#define MAX_PATH_MTU	4096
#define FULL_LINK_MTU	4200
#define LOW_MEMLOCK	(64 << 20)

/* RDMA cannot work with an error. With a warning it may. */
enum severity { WARNING, ERROR };

static struct json json;
static unsigned int counts[2];

static void finding(enum severity severity, const char *check, struct phrase text,
		    struct phrase remedy)
{
	const char *label = severity == ERROR ? "error" : "warning";

	counts[severity]++;
	if (!json_wanted) {
		print_line("%s: %s", label, text.text);
		print_line("    %s", remedy.text);
		return;
	}
	json_begin_object(&json, NULL);
	json_string(&json, "check", check);
	json_string(&json, "severity", label);
	json_string(&json, "text", text.text);
	json_string(&json, "remedy", remedy.text);
	json_end_object(&json);
}

/* A remedy gets pasted into a shell, and a name may hold anything. */
static struct phrase quoted(const char *name)
{
	struct phrase inside = {};
	bool plain = true;

	for (; *name; name++) {
		plain &= isalnum((unsigned char)*name) || strchr("._-", *name);
		inside = *name == '\'' ? phrase("%s'\\''", inside.text) :
					 phrase("%s%c", inside.text, *name);
	}
	return plain ? inside : phrase("'%s'", inside.text);
}

static bool exists(const char *pattern)
{
	glob_t found;
	bool any = !glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);

	globfree(&found);
	return any;
}

static struct phrase first_line(const char *path)
{
	struct phrase line = {};
	FILE *file = fopen(path, "r");

	if (file) {
		if (fgets(line.text, sizeof(line.text), file))
			line.text[strcspn(line.text, "\n")] = 0;
		fclose(file);
	}
	return line;
}

static void check_provider(void)
{
	if (!exists("{,/usr/local}/etc/libibverbs.d/rxe.driver") ||
	    !exists("/usr/{,local/}lib{,64}{,/*-linux-*}{,/libibverbs}/librxe-rdmav*.so"))
		finding(ERROR, "provider",
			phrase("libibverbs has no rxe provider, so programs see no device"),
			phrase("apt-get install --reinstall ibverbs-providers"));
}

static void check_memlock(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur < LOW_MEMLOCK)
		finding(WARNING, "memlock",
			phrase("the locked-memory limit lets a program register only %llu KiB, %s",
			       (unsigned long long)limit.rlim_cur >> 10, "unless it has CAP_IPC_LOCK"),
			phrase("sudo prlimit --pid $$ --memlock=unlimited    # %s",
			       "for good: memlock in /etc/security/limits.conf"));
}

/* The inode of a UDP socket on the port, or 0. */
static unsigned long find_socket(const char *table)
{
	FILE *file = fopen(table, "r");
	unsigned long inode = 0;
	unsigned int port = 0;
	char line[512];

	while (file && port != ROCE_PORT && fgets(line, sizeof(line), file))
		if (sscanf(line, "%*s %*[^:]:%x %*s %*s %*s %*s %*s %*s %*s %lu", &port, &inode) != 2)
			port = 0;
	if (file)
		fclose(file);
	return port == ROCE_PORT ? inode : 0;
}

static int find_holder(unsigned long inode)
{
	struct phrase wanted = phrase("socket:[%lu]", inode);
	glob_t files;
	int pid = 0;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc && !pid; i++) {
		char target[64] = {};

		if (readlink(files.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
		    !strcmp(target, wanted.text))
			pid = atoi(files.gl_pathv[i] + strlen("/proc/"));
	}
	globfree(&files);
	return pid;
}

/* For a namespace in which the driver does not have the port. */
static void check_port(void)
{
	unsigned long inode = find_socket("/proc/net/udp") ?: find_socket("/proc/net/udp6");
	int pid = inode ? find_holder(inode) : 0;

	if (pid)
		finding(ERROR, "port", phrase("UDP port %d is taken by %s (pid %d)", ROCE_PORT,
					      first_line(phrase("/proc/%d/comm", pid).text).text, pid),
			phrase("kill %d", pid));
	else if (inode)
		finding(WARNING, "port",
			phrase("UDP port %d is taken, by another user or by the kernel", ROCE_PORT),
			phrase("sudo ss -uanp sport = :%d    # then stop what it names", ROCE_PORT));
}

static bool is_routable(const struct sockaddr *address)
{
	return address &&
	       (address->sa_family == AF_INET ||
		(address->sa_family == AF_INET6 &&
		 !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr)));
}

/* The GIDs cover VLANs and other namespaces, and the netdev's addresses a link that is down. */
static bool has_address(const struct entry *device, const struct ifaddrs *interfaces)
{
	for (int index = 0;; index++) {
		struct phrase gid = first_line(phrase("/sys/class/infiniband/%s/ports/1/gids/%d",
						      entry_text(device, RXE_A_DEVICE), index).text);

		if (!*gid.text)
			break;
		if (strncmp(gid.text, "fe80", 4) && gid.text[strspn(gid.text, "0:")])
			return true;
	}
	for (; interfaces && !entry_flag(device, RXE_A_ELSEWHERE); interfaces = interfaces->ifa_next)
		if (!strcmp(interfaces->ifa_name, entry_text(device, RXE_A_NETDEV)) &&
		    is_routable(interfaces->ifa_addr))
			return true;
	return false;
}

static void check_device(const struct entry *device, const struct ifaddrs *interfaces)
{
	const char *name = entry_text(device, RXE_A_DEVICE);
	const char *netdev = entry_text(device, RXE_A_NETDEV);
	const char *ip = entry_flag(device, RXE_A_ELSEWHERE) ? "ip -n NAMESPACE" : "ip";
	struct phrase word = quoted(netdev);

	if (!entry_flag(device, RXE_A_NETDEV_UP))
		finding(ERROR, "link", phrase("%s: the link %s is down", name, netdev),
			phrase("%s link set %s up", ip, word.text));
	else if (!entry_flag(device, RXE_A_CARRIER))
		finding(ERROR, "link", phrase("%s: the link %s is down: it has no carrier", name, netdev),
			phrase("ip link set PEER up    # the other end of %s, or plug it in", word.text));
	if (!has_address(device, interfaces))
		finding(ERROR, "address", phrase("%s: %s has no IP address", name, netdev),
			phrase("%s address add ADDRESS/PREFIX dev %s", ip, word.text));
	if (entry_number(device, RXE_A_MTU) < MAX_PATH_MTU)
		finding(WARNING, "mtu",
			phrase("%s: the MTU of %s limits the path MTU to %llu, of a possible %d", name,
			       netdev, entry_number(device, RXE_A_MTU), MAX_PATH_MTU),
			phrase("%s link set %s mtu %d    # on the peers and switches too", ip, word.text,
			       FULL_LINK_MTU));
	if (entry_number(device, RXE_A_FAULT_RULES))
		finding(WARNING, "faults", phrase("%s has fault rules", name),
			phrase("rxectl fault clear %s", quoted(name).text));
}

static struct phrase likely_netdev(const struct ifaddrs *interfaces)
{
	for (; interfaces; interfaces = interfaces->ifa_next)
		if (!(interfaces->ifa_flags & IFF_LOOPBACK) && is_routable(interfaces->ifa_addr))
			return quoted(interfaces->ifa_name);
	return phrase("NETDEV");
}

static void check_devices(void)
{
	struct entry *devices = driver_devices(NULL);
	struct ifaddrs *interfaces = NULL;
	bool has_port = false;

	getifaddrs(&interfaces);
	for_each_entry(device, devices) {
		check_device(device, interfaces);
		has_port |= !entry_flag(device, RXE_A_ELSEWHERE);
	}
	if (!has_port)
		check_port();
	if (!devices)
		finding(ERROR, "device", phrase("this namespace has no rxe device"),
			phrase("rdma link add rxe0 type rxe netdev %s", likely_netdev(interfaces).text));
	else if (!exists("/dev/infiniband/uverbs*"))
		finding(ERROR, "uverbs", phrase("/dev/infiniband has no verbs device"),
			phrase("docker run --device /dev/infiniband ...    # or your runtime's like"));
	else if (!exists("/dev/infiniband/rdma_cm"))
		finding(WARNING, "rdma_cm", phrase("programs cannot use rdma_cm"),
			phrase("modprobe rdma_ucm"));
	freeifaddrs(interfaces);
	entries_free(devices);
}

static void check_driver(void)
{
	if (exists("/sys/module/rdma_rxe/parameters/trains")) {
		check_devices();
	} else if (exists("/sys/module/rdma_rxe")) {
		finding(ERROR, "driver",
			phrase("the kernel's own rdma_rxe is loaded in place of rxe-ng"),
			phrase("modprobe -r rdma_rxe && modprobe rdma_rxe    # %s",
			       "after 'make install', and 'rdma link delete' for each device"));
	} else {
		finding(ERROR, "driver", phrase("rxe-ng is not loaded"), phrase("modprobe rdma_rxe"));
		check_port();
	}
}

static int run(int argc, char **argv)
{
	next_option(argc, argv, &(struct option) {});
	if (optind < argc)
		fail_usage("unexpected argument '%s'", argv[optind]);

	json.out = stdout;
	if (json_wanted) {
		json_begin_object(&json, NULL);
		json_begin_array(&json, "findings");
	}
	check_driver();
	check_provider();
	check_memlock();
	if (json_wanted) {
		json_end_array(&json);
		json_end_object(&json);
	} else if (!counts[ERROR] && !counts[WARNING]) {
		puts("All is well.");
	}
	return counts[ERROR] ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "find mistakes in the set-up, and say what mends each",
	.arguments = "[OPTIONS]",
	.help = "Checks the driver, the provider, each device's link, address and MTU, UDP port 4791\n"
		"and the locked-memory limit. Changes nothing. The status is 1 if it finds an error,\n"
		"and 0 after mere warnings.\n\n",
	.run = run,
};
