#!/usr/bin/env php
<?php
// Pays approved refunds, each at most once. Any number of copies may run.

declare(strict_types=1);

require __DIR__ . '/common.php';

// The statuses by which the payment service promises that it has not paid. Check them against yours.
const BUSY = [429];
const REFUSED = [400, 401, 402, 403, 404, 412, 422];

/** Gives the report. Whatever is not certain is unknown. */
function pay(string $url, array $document, string $operationId): array
{
    $payment = array_intersect_key($document, array_flip(['order', 'orderVersion', 'amount', 'currency']));
    try {
        [$status, $reply] = http($url, $payment, ["Idempotency-Key: $operationId"]);
    } catch (NotSent $error) {
        return ['outcome' => 'no-effect', 'reason' => $error->getMessage()];
    } catch (NoReply $error) {
        return ['outcome' => 'unknown', 'reason' => $error->getMessage()];
    }
    if (in_array($status, [200, 201], true) && ($reply['status'] ?? null) === 'succeeded') {
        return ['outcome' => 'done', 'result' => ['payment' => $reply['id'] ?? null]];
    }
    $outcome = match (true) {
        in_array($status, BUSY, true) => 'no-effect',
        in_array($status, REFUSED, true) => 'refused',
        default => 'unknown',
    };
    return ['outcome' => $outcome, 'reason' => "The payment service replied with status $status."];
}

function execute(array $request, string $paymentsUrl): void
{
    // The request's amount is always text, as in "19.99 EUR". The document's may have been decoded as a float.
    $cents = cents(explode(' ', $request['amount'])[0]);
    // Presenting the approved document again would check nothing.
    $document = refundDocument(readOrder($request['document']['order']), $cents);
    $permit = paraf("/requests/{$request['id']}/begin", ['document' => $document]);
    if ($permit['repeated']) {
        // The first reply was lost. This fails if the lease has run out since.
        paraf("/attempts/{$permit['attempt']}/extend", []);
    }
    $report = pay($paymentsUrl, $document, $permit['operationId']);
    say("{$request['documentId']}: attempt {$permit['attempt']} is {$report['outcome']}");
    paraf("/attempts/{$permit['attempt']}/report", $report);
}

function work(string $paymentsUrl): never
{
    while (true) {
        $offers = paraf('/executions/fetch', ['definitions' => ['REFUND'], 'waitSeconds' => WAIT_SECONDS]);
        foreach ($offers['items'] as $request) {
            try {
                execute($request, $paymentsUrl);
            } catch (Failure $failure) {
                say("{$request['documentId']}: {$failure->getMessage()}");
            }
        }
    }
}

try {
    work(setting('PAYMENTS_URL'));
} catch (Failure $failure) {
    fail($failure->getMessage());
}
