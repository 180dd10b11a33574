//! Messages between ranks, here on threads.

use fieldsmith_device::{DeviceError, Ranks};

#[test]
fn collectives_give_every_rank_the_same_answer() {
    for count in [1, 2, 5] {
        Ranks::on_threads(count, |ranks| {
            let list = |rank: usize| vec![rank as f64; 100 * rank];
            let all = Vec::from_iter((0..count).map(list));
            assert_eq!((ranks.rank_on_node(), ranks.count_on_node()), (ranks.rank(), count));
            assert_eq!(ranks.all_gather(&list(ranks.rank())).unwrap(), all);
            assert_eq!(
                ranks.gather(&list(ranks.rank())).unwrap(),
                if ranks.is_first() { all } else { vec![] }
            );
            assert_eq!(ranks.broadcast(&[ranks.rank() + 7]).unwrap(), [7]);
            assert_eq!(ranks.reduce(ranks.rank() + 1, |a, b| a + b).unwrap(), count * (count + 1) / 2);
            assert_eq!(ranks.any([false, ranks.rank() == count - 1, false]).unwrap(), [false, true, false]);
            let relayed = ranks.relay([count - 1, 0], || Ok::<_, DeviceError>(list(ranks.rank()))).unwrap();
            assert_eq!(relayed, ranks.is_first().then(|| list(count - 1)));
        });
    }
}

#[test]
fn messages_keep_their_order_and_do_not_mix_with_collectives() {
    Ranks::on_threads(3, |ranks| {
        let (next, previous) = ((ranks.rank() + 1) % 3, (ranks.rank() + 2) % 3);
        [10, 5000].into_iter().for_each(|length| ranks.post(next, vec![ranks.rank() as u8; length]));
        assert_eq!(ranks.reduce(1, |a, b| a + b).unwrap(), 3);
        assert_eq!(ranks.any([true]).unwrap(), [true]);
        ranks.post(next, vec![ranks.rank() as u8; 100]);
        for length in [10, 5000, 100] {
            assert_eq!(ranks.receive(previous).unwrap(), vec![previous as u8; length]);
        }
    });
}

#[test]
fn a_rank_that_leaves_ends_the_waits_of_all() {
    let complaints = Ranks::on_threads(4, |ranks| {
        if ranks.rank() == 2 {
            ranks.post(1, vec![0; 100_000]);
            return ranks.leave(b"the disk is full".to_vec());
        }
        assert!(matches!(ranks.any([false]), Err(DeviceError::Abandoned { .. })));
        assert!(ranks.was_abandoned());
        ranks.leave(Vec::new())
    });
    assert!(complaints.iter().all(|all| *all == [&b""[..], b"", b"the disk is full", b""]));
}
