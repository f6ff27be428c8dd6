//! Each root cause fires on a log that has it, and stays quiet on a look-alike that does not.

use crate::{
    logs::{assert_shows, column, open, summary},
    nccl_job::{Cluster, healthy, timeout},
};

/// `severity kind ranks` for each finding, in order.
fn diagnoses(log: &str) -> Vec<String> {
    let findings = &summary(log)["findings"];
    let [severities, kinds, ranks] = ["severity", "kind", "ranks"].map(|key| column(findings, key));
    severities
        .iter()
        .zip(kinds)
        .zip(ranks)
        .map(|((severity, kind), ranks)| format!("{severity} {kind} {ranks}"))
        .collect()
}

fn timeouts(ranks: &[u32], sequence: u32) -> String {
    ranks.iter().map(|&rank| timeout(rank, sequence, "ALLREDUCE", 8)).collect()
}

const QUIET: [&str; 0] = [];

#[test]
fn a_healthy_job_has_no_finding() {
    assert_eq!(diagnoses(&healthy().text), QUIET);
    assert_shows(&open(healthy().text).page("#/"), "Nothing is wrong in what this log shows: no NCCL error");
}

#[test]
fn the_watchdog_points_to_the_rank_that_is_silent_behind_or_elsewhere() {
    let behind = "[rank2]:[E105 10:00:00.1 ProcessGroupNCCL.cpp:1] [PG ID 0 PG GUID 0(default_pg) Rank 2] \
        Received a dump signal due to a \
        collective timeout from rank 0 and we will try our best. \
        Last enqueued NCCL work: 6, last completed NCCL work: 6.\n";
    for rank_2 in ["", behind, &timeout(2, 7, "BROADCAST", 8), &timeout(2, 7, "ALLREDUCE", 9)] {
        assert_eq!(diagnoses(&(timeouts(&[0, 1, 3], 7) + rank_2)), ["error collective-timeout [2]"], "{rank_2}");
    }
}

#[test]
fn no_rank_is_blamed_when_all_agree_or_few_report() {
    let all = healthy().text + &timeouts(&[0, 1, 2, 3], 7);
    assert_eq!(diagnoses(&all), ["error collective-timeout []"]);
    assert_shows(&open(all).page("#/"), "no rank is to blame");
    assert_eq!(diagnoses(&(healthy().text + &timeouts(&[1], 7))), ["error collective-timeout []"]);
}

#[test]
fn calls_name_the_rank_and_the_operation_that_it_missed() {
    let long = (0..300).fold(healthy(), |cluster, step| cluster.calls(0..4, "AllReduce", step));
    let log = long.calls([0, 1, 3], "AllGather", 64).text;
    assert_eq!(diagnoses(&log), ["warning collective-timeout [2]"]);
    assert_eq!(diagnoses(&(log.clone() + &timeouts(&[0], 302))), ["error collective-timeout [2]"]);
    let mut viewer = open(&log);
    assert_shows(&viewer.page("#/"), "Rank 2 never reached AllGather of 64 bfloat16 It is collective 302");
    assert!(viewer.links("#/").contains(&format!("#/raw/0?line={}", log.lines().count() - 4)));
}

#[test]
fn calls_that_differ_are_found_in_kind_and_in_size() {
    let with = |kind, count| diagnoses(&healthy().calls([0, 2, 3], "AllReduce", 8).calls([1], kind, count).text);
    assert_eq!(
        [with("Reduce", 8), with("AllReduce", 9)],
        [["error collective-timeout [1]"], ["error ranks-disagree [1]"]]
    );
}

#[test]
fn a_missing_call_alone_proves_nothing() {
    let short = || healthy().calls([0, 1, 3], "AllReduce", 8);
    assert_eq!(diagnoses(&short().milestone("- Destroy COMPLETE").text), QUIET);
    assert_eq!(
        diagnoses(&short().info(2, "AllReduce: opCount 0 sendbuff 0x1 recnode0:100:100 [0] NCCL INFO x").text),
        QUIET
    );
    assert_eq!(diagnoses(short().calls([2], "AllReduce", 8).text.trim_end_matches(" [nranks=4] stream 0x2\n")), QUIET);
    assert_eq!(diagnoses(&healthy().calls([0], "AllReduce", 8).calls([1], "Send", 3).text), QUIET);
}

#[test]
fn an_unreachable_interface() {
    let refused = Cluster::new(2, 1).warn(
        1,
        "socket.cc:484",
        "socketStartConnect: Connect to 172.17.0.2<4711> failed : No route to host",
    );
    assert_eq!(diagnoses(&refused.info(1, "bootstrap.cc:285 -> 2").text), ["error unreachable-interface [1]"]);
    let on_bridge = |cluster: Cluster| diagnoses(&cluster.text.replace("eth0", "docker0"));
    assert_eq!(on_bridge(Cluster::new(2, 1)), ["warning unreachable-interface [0,1]", "warning unfinished-init []"]);
    assert_eq!(on_bridge(Cluster::new(1, 2).connected("")), QUIET);
    assert_eq!(
        diagnoses(
            &healthy().warn(0, "socket.cc:1", "Connect to 10.0.0.2<1> returned Connection refused, retrying").text
        ),
        ["note library-warning [0]"]
    );
}

#[test]
fn a_fall_back_to_sockets() {
    let over_sockets = |hosts| {
        Cluster::new(hosts, 2)
            .all(|_| "NET/IB : No device found.".into())
            .all(|_| "Using network Socket".into())
            .connected("NET/Socket/0")
            .text
    };
    assert_eq!(diagnoses(&over_sockets(2)), ["warning socket-fallback [1,3]"]);
    assert_shows(&open(over_sockets(2)).page("#/"), "Why: no RDMA device was found.");
    assert_eq!(diagnoses(&over_sockets(1)), QUIET);
}

#[test]
fn hosts_that_fall_back_for_different_reasons_are_each_advised() {
    let cluster = Cluster::new(2, 1).info(0, "NCCL_IB_DISABLE set by environment to 1.");
    let finding = &summary(cluster.info(1, "NET/IB : No device found.").connected("NET/Socket/0").text)["findings"][0];
    assert_eq!(finding["detail"], "Why: `NCCL_IB_DISABLE=1` is set on node0; no RDMA device was found on node1.");
    assert_shows(&finding["advice"].to_string(), "remove that setting, and on the other hosts make `ibv_devinfo` work");
}

#[test]
fn a_fabric_fault_ranks_above_its_consequences() {
    let completion = |status: &str| {
        format!("NET/IB : Got completion from peer 192.0.2.2<5000> with status={status} opcode=0 len=0 vendor err 129")
    };
    let log = healthy()
        .warn(0, "net_ib.cc:1", &completion("5"))
        .warn(1, "net_ib.cc:1", &completion("IBV_WC_RETRY_EXC_ERR(12)"))
        .text
        + &timeouts(&[0, 1, 2, 3], 7);
    assert_eq!(
        diagnoses(&log),
        ["error fabric-error [1]", "error collective-timeout []", "warning library-warning [0]"]
    );
    assert_eq!(
        diagnoses(&healthy().warn(0, "net_ib.cc:1", "NET/IB : mlx5_0:1 Got async event : port active").text),
        ["note library-warning [0]"]
    );
}

#[test]
fn peer_access_is_suspected_only_when_the_first_collective_hangs() {
    let hung_at = |sequence| diagnoses(&(Cluster::new(1, 2).connected("").text + &timeouts(&[0, 1], sequence)));
    assert_eq!(hung_at(1), ["error collective-timeout []", "warning peer-access [0,1]"]);
    assert_eq!(hung_at(50), ["error collective-timeout []"]);
    assert_eq!(
        diagnoses(
            &healthy().warn(0, "net_ib.cc:1", "NET/IB : Got completion with error 4, opcode 0, vendor err 81").text
        ),
        ["error peer-access [0]"]
    );
    assert_eq!(
        diagnoses(&healthy().warn(0, "init.cc:1", "Missing \"iommu=pt\" from kernel command line").text),
        ["note library-warning [0]"]
    );
}

#[test]
fn container_limits_with_repeats_and_call_stacks_folded() {
    let no_space = |cluster: Cluster, rank| {
        cluster
            .warn(rank, "misc/shmutils.cc:88", &format!("Error: failed to extend /dev/shm/nccl-{rank} to 9 bytes"))
            .info(rank, "transport/shm.cc:551 -> 2")
    };
    let log = (0..2).fold(Cluster::new(1, 2), no_space).text;
    assert_eq!(diagnoses(&log), ["error container-limit [0,1]"]);
    assert_shows(&open(log).page("#/"), "returned through shm.cc:551 -> 2");
    assert_eq!(
        diagnoses(
            &healthy().warn(3, "ibvwrap.cc:1", "Call to ibv_reg_mr failed with error Cannot allocate memory").text
        ),
        ["error container-limit [3]"]
    );
    assert_eq!(diagnoses(&healthy().info(0, "Allocated 100 bytes of shared memory in /dev/shm/nccl-x").text), QUIET);
}

#[test]
fn a_duplicate_gpu_from_pytorchs_last_error_or_from_bus_ids() {
    let raised = "[rank1]: torch.distributed.DistBackendError: NCCL error in: x.cpp:1, \
        invalid usage, NCCL version 2.20.5\n\
        [rank1]: Last error:\n[rank0]: Traceback\n\
        [rank1]: Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 1000\n";
    assert_eq!(diagnoses(raised), ["error duplicate-gpu [0,1]"]);
    assert_eq!(
        diagnoses(&Cluster::new(1, 2).text.replace("busId 1a000", "busId 0a000"))[0],
        "error duplicate-gpu [0,1]"
    );
    assert_eq!(diagnoses(&Cluster::new(2, 1).connected("NET/IB/0/GDRDMA").text), QUIET);
}

#[test]
fn a_gpu_runtime_failure_leads_with_out_of_memory() {
    let failing = || {
        healthy().warn(2, "enqueue.cc:1", "Cuda failure 'invalid resource handle'").warn(
            2,
            "alloc.h:1",
            "Cuda failure 2 'out of memory'",
        )
    };
    assert_eq!(diagnoses(&failing().text), ["error gpu-runtime [2]"]);
    assert_shows(&open(failing().text).page("#/"), "The GPU has no memory left");
    assert_eq!(diagnoses(&failing().milestone("- Destroy COMPLETE").text), ["warning gpu-runtime [2]"]);
    assert_eq!(diagnoses(&healthy().info(0, "NVLS multicast support is not available on dev 0").text), QUIET);
}

#[test]
fn gdr_that_is_off_is_a_note_when_distance_explains_it() {
    let without = |line: &str| diagnoses(&Cluster::new(2, 1).all(|_| line.into()).connected("NET/IB/0").text);
    assert_eq!(without("NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'"), ["warning gdr-off [0,1]"]);
    assert_eq!(without("GPU Direct RDMA Disabled for GPU a000 / HCA 0 (distance 7 > 4)"), ["note gdr-off [0,1]"]);
    assert_eq!(
        diagnoses(&healthy().info(0, "GPU Direct RDMA Disabled for GPU a000 / HCA 1 (distance 7 > 4)").text),
        QUIET
    );
}

#[test]
fn ranks_must_agree_on_protocols_but_not_on_interface_names() {
    let differing = |name: &str| {
        diagnoses(
            &healthy().all(|rank| format!("{name} set by environment to {}", if rank == 3 { "b" } else { "a " })).text,
        )
    };
    assert_eq!(differing("NCCL_PROTO"), ["warning ranks-disagree [3]"]);
    assert_eq!(differing("NCCL_SOCKET_IFNAME"), QUIET);
    assert_eq!(
        diagnoses(&healthy().warn(1, "socket.cc:1", "Message truncated : received 9 bytes instead of 4").text),
        ["error ranks-disagree [1]"]
    );
}
