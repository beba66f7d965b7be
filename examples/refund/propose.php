#!/usr/bin/env php
<?php
// Proposes a refund, and waits for what becomes of it.

declare(strict_types=1);

require __DIR__ . '/common.php';

function propose(string $refundId, string $orderId, string $amount, string $reason): int
{
    $order = readOrder($orderId);
    $document = refundDocument($order, cents($amount));
    if (cents($document['refunded']) > cents($order['paid'])) {
        throw new Failure("the refunds would exceed the {$order['paid']} {$order['currency']} that was paid");
    }
    $proposal = [
        'current' => ['refunded' => $order['refunded']],
        'reason' => $reason,
        'sources' => ["Order {$order['id']}, version {$order['version']}: {$order['paid']} {$order['currency']} paid"],
        'consequences' => ["{$document['amount']} {$order['currency']} goes back to the customer's card for good."],
    ];
    $request = paraf('/requests', [
        'definition' => 'REFUND',
        'documentId' => $refundId,
        'document' => $document,
        'proposal' => $proposal,
    ]);
    say("Waiting for request {$request['id']}");
    while (empty($request['reached'])) {
        $request = paraf("/requests/{$request['id']}/outcome?until=finished&waitSeconds=" . WAIT_SECONDS);
    }
    echo $request['blocked']['code'] ?? $request['state'], "\n";
    return match ($request['state']) {
        'executed' => 0,
        'rejected', 'changes_requested' => 10,
        'expired' => 11,
        'cancelled', 'superseded' => 12,
        'unknown' => 13,
        'approved' => 14, // And blocked, or the wait would not have ended.
    };
}

if ($argc !== 5) {
    fail('usage: propose.php REFUND_ID ORDER_ID AMOUNT REASON');
}
try {
    exit(propose(...array_slice($argv, 1)));
} catch (Failure $failure) {
    fail($failure->getMessage());
}
